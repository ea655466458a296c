import { closedError, wrongType } from '../common/errors.js';
import { detailsOf, type KernelDetails, notLinkedError } from '../compiler/kernel.js';
import { checkAgreement } from '../compiler/signatures/supplied.js';
import type { Context } from '../context/context.js';
import type { Image } from '../context/module.js';
import type { Resource } from '../context/resource.js';
import type { LaunchConfig } from './config.js';
import { EntryPoint } from './entry-point.js';
import type { Extended } from './extended-launch.js';
import { packedPlan, type Plan, planLaunch } from './plan.js';
import { Setup } from './setup.js';

/** The driver takes a longer list faster in one piece, which is worth asking for its layout. */
const mostUnpacked = 32;

/** Code is unloaded only when every queue is idle, so it need not know which of them use it. */
function codeOf(image: Image): Resource {
  return {
    checkFor() {
      if (image.closed) throw closedError("The kernel's ObjectCode");
    },
    prepareFor: () => undefined,
    retain: () => image.retain(),
  };
}

/** What is worked out at a kernel's first launch and kept for the rest. */
export class Launchable {
  lastSetup: Setup | undefined;
  readonly plan: Plan;
  readonly image: Image;
  /** The image, for a graph to keep. */
  readonly code: Resource;
  /** Kept here for `launchWithAttributes`. */
  lastExtended: Extended | undefined;
  readonly #details: KernelDetails;
  readonly #entryPoints = new Map<Context, EntryPoint>();

  static of(kernel: unknown, context: Context): Launchable {
    const details = detailsOf(kernel);
    if (!details) throw wrongType('kernel', 'a Kernel, from code.getKernel()', kernel);
    return (details.launchable ??= new Launchable(details, context)) as Launchable;
  }

  private constructor(details: KernelDetails, context: Context) {
    if (!details.image) throw notLinkedError();
    this.#details = details;
    this.image = details.image;
    this.code = codeOf(details.image);
    const { name, parameters } = details;
    this.plan = planLaunch(name, parameters ?? this.in(context).readParameters());
  }

  setUp(context: Context, config: LaunchConfig): Setup {
    const { block, sharedMemory = 0 } = config;
    if (this.lastSetup?.matches(context, block, sharedMemory)) return this.lastSetup;
    return (this.lastSetup = new Setup(this, context, block, sharedMemory));
  }

  planIn(context: Context): Plan {
    if (this.plan.slots.length <= mostUnpacked) return this.plan;
    const entryPoint = this.in(context);
    return (entryPoint.packedPlan ??= packedPlan(this.plan, entryPoint.readPlaces()));
  }

  in(context: Context): EntryPoint {
    return this.#entryPoints.get(context) ?? this.#load(context);
  }

  #load(context: Context): EntryPoint {
    const { name, symbol, parameters, unverified } = this.#details;
    const entryPoint = new EntryPoint(context, this.image, symbol);
    if (parameters && unverified) checkAgreement(name, entryPoint.readParameters(), parameters);
    this.#entryPoints.set(context, entryPoint);
    return entryPoint;
  }
}
