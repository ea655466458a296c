import { wrongType } from '../common/errors.js';
import { detailsOf, type KernelDetails } from '../compiler/kernel.js';
import { notLinkedError } from '../compiler/object-code.js';
import { checkAgreement } from '../compiler/signatures/supplied.js';
import type { Context } from '../context/context.js';
import type { Image } from '../context/module.js';
import type { Queue } from '../context/queue.js';
import { EntryPoint } from './entry-point.js';
import { type Plan, planLaunch } from './plan.js';

/** A kernel and the queue that it is launched on. */
export interface Target {
  readonly queue: Queue;
  readonly entryPoint: EntryPoint;
}

const launchables = new WeakMap<object, Launchable>();

/** What is worked out at a kernel's first launch and kept for the rest. */
export class Launchable {
  readonly plan: Plan;
  readonly image: Image;
  readonly #details: KernelDetails;
  readonly #entryPoints = new Map<Context, EntryPoint>();
  #last: Target | undefined;

  static of(kernel: object, context: Context): Launchable {
    let launchable = launchables.get(kernel);
    if (!launchable) launchables.set(kernel, (launchable = new Launchable(kernel, context)));
    return launchable;
  }

  private constructor(kernel: unknown, context: Context) {
    const details = detailsOf(kernel);
    if (!details) throw wrongType('kernel', 'a Kernel, from code.getKernel()', kernel);
    if (!details.image) throw notLinkedError();
    this.#details = details;
    this.image = details.image;
    const { name, parameters } = details;
    this.plan = planLaunch(name, parameters ?? this.#load(context).readParameters());
  }

  /** The kernel in the queue's context. Its code is then kept until the queue's work is over. */
  on(queue: Queue): Target {
    if (this.#last?.queue === queue) return this.#last;
    const entryPoint = this.#entryPoints.get(queue.context) ?? this.#load(queue.context);
    entryPoint.users.add(queue);
    return (this.#last = { queue, entryPoint });
  }

  #load(context: Context): EntryPoint {
    const { name, symbol, parameters, unverified } = this.#details;
    const entryPoint = new EntryPoint(context, this.image, symbol);
    if (parameters && unverified) checkAgreement(name, entryPoint.readParameters(), parameters);
    this.#entryPoints.set(context, entryPoint);
    return entryPoint;
  }
}
