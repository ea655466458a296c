// What stands between a library's work and a scope: the checks, and holding what it uses.
import type { CUstream } from '@cuda-ts/bindings/driver';
import { allocationOf } from '../allocation/access.js';
import { Allocation } from '../allocation/allocation.js';
import { checkBoolean, checkInteger, checkOptions } from '../common/checks.js';
import { debugMode } from '../common/debug-mode.js';
import { closedError, invalidState, wrongType, wrongValue } from '../common/errors.js';
import { warnOfCleanUp } from '../common/lifetime.js';
import { RefCount } from '../common/ref-count.js';
import { Kernel } from '../compiler/kernel.js';
import { refusePromise } from '../context/capturing.js';
import { CudaObject, temporaryHandle } from '../context/cuda-object.js';
import { DriverStream, type Usable } from '../context/driver-stream.js';
import { kernelHandles } from '../context/kernel-handle.js';
import { Image } from '../context/module.js';
import { Resource } from '../context/resource.js';
import { WorkLabel } from '../context/work-log.js';
import { OpaqueArray } from '../texture/array.js';
import { regionOf } from '../views/region.js';
import {
  checkWritable,
  contiguousOperandOf,
  type CudaOperand,
  operandOf,
} from '../work/operand.js';
import type { Scope } from '../work/scope.js';
import { checkWork, deferCheck, type UsedMemory } from './debug-checks.js';
import { Event } from './event.js';
import { observe } from './observed-work.js';
import type { AccessOptions, WorkObserver, WorkScope } from './work-target.js';

/** A stream or a graph's branch. Its handle is read only if the work asks for it. */
interface Target {
  readonly handle: CUstream;
}

const accessOptions = ['strided'];

function accessed(
  access: 'read' | 'write',
  memory: unknown,
  options: AccessOptions | undefined,
): CudaOperand {
  if (options !== undefined) checkOptions(access, options, accessOptions);
  const what = access === 'read' ? 'The memory to read' : 'The memory to write';
  if (checkBoolean('strided', options?.strided ?? false)) return operandOf(what, memory);
  const advice = 'Copy it first, or pass { strided: true } if the work honours its strides';
  return contiguousOperandOf(what, memory, advice);
}

const kept = 'The argument of keep()';

function handleOwnerOf(value: unknown): Usable | undefined {
  const used = kernelHandles.get(value as object)?.resource;
  return used && (allocationOf(used) ?? used);
}

/** What owns the handle or the memory that a value stands for. */
function ownerOf(value: unknown): RefCount {
  if (value instanceof Event) return value.recording;
  if (value instanceof Kernel) return Kernel.detailsOf(value).image ?? new RefCount();
  const owner = CudaObject.resourceOf(value) ?? regionOf(value)?.device ?? handleOwnerOf(value);
  if (!(owner instanceof RefCount)) {
    const advice = 'For a handle of your own, make a new CudaObject(device, release)';
    throw wrongType(kept, 'a CudaObject, a Kernel or CUDA memory', value, advice);
  }
  if (owner.closed) throw closedError(kept);
  if (owner instanceof Resource && !owner.canBeKept) {
    throw wrongValue(kept, 'something that can outlast its close()', value);
  }
  return owner;
}

/** What work does with something that it keeps. Of a texture array that is not known, so it writes. */
function useKept(scope: Scope, value: object): void {
  if (OpaqueArray.isOne(value)) {
    for (const access of value.accesses(true)) scope.use(access, kept);
    return;
  }
  const access =
    value instanceof Kernel
      ? Kernel.detailsOf(value).variablesIn?.(scope.context)
      : kernelHandles.get(value)?.resource;
  if (access) scope.use(access, kept);
}

/** Returns what owns the value. */
function keep(scope: Scope, value: object): RefCount {
  const owner = ownerOf(value);
  if (owner instanceof Resource || owner instanceof Image) scope.use(owner, kept);
  // The rest do not note the streams that use them, so a stand-in does. But a stream outlasts its
  // own work anyway, and a borrowed one must be given back when it is closed.
  else if (!(owner instanceof DriverStream)) scope.own(new Resource(scope.context, owner.retain()));
  useKept(scope, value);
  return owner;
}

/** A list, since an array would be most of what a call allocates. */
interface Retained {
  readonly owner: RefCount;
  readonly earlier: Retained | undefined;
}

/** What the work has asked for, which it may close before it has queued what uses it. */
class Uses {
  #retained: Retained | undefined;
  /** Only for debug mode. */
  readonly memory: UsedMemory[] | undefined;
  isOver = false;

  constructor(readonly scope: Scope) {
    if (scope.stream) this.#retain(scope.stream);
    this.memory = scope.stream && debugMode() === 'on' ? [] : undefined;
  }

  checkActive(): void {
    if (this.isOver)
      throw invalidState('The scope of enqueue() is valid only until its function returns');
  }

  access(how: 'read' | 'write', memory: unknown, options: AccessOptions | undefined): bigint {
    this.checkActive();
    const region = regionOf(memory);
    const use = how === 'read' ? region?.lastRead : region?.lastWrite;
    const { stream } = this.scope;
    // As in a launch, memory that this stream has used in this way before needs no other check.
    if (region?.plainType && use?.readyOn === stream && options === undefined && !this.memory) {
      use.time = stream.clock.time;
      this.#retain(region.device as Allocation);
      return region.address;
    }
    return this.#accessAny(how, memory, options);
  }

  #accessAny(how: 'read' | 'write', memory: unknown, options: AccessOptions | undefined): bigint {
    const operand = accessed(how, memory, options);
    const { region, what, allocation } = operand;
    if (how === 'read') this.scope.read(region, what);
    else {
      checkWritable(operand);
      this.scope.write(region, what);
    }
    this.#retain(allocation);
    this.memory?.push([`The argument of ${how}()`, allocation]);
    return region.address;
  }

  scratch(byteLength: number): bigint {
    this.checkActive();
    return this.scope.scratch(checkInteger('byteLength', byteLength));
  }

  keep(resource: object): void {
    this.checkActive();
    this.#retain(keep(this.scope, resource));
  }

  observe(observer: WorkObserver): void {
    this.checkActive();
    observe(this.scope, observer);
  }

  end(): void {
    this.isOver = true;
    // In reverse, so that the stream outlasts the frees that are queued on it.
    for (let each = this.#retained; each; each = each.earlier) {
      try {
        each.owner.release();
      } catch (error) {
        warnOfCleanUp(error);
      }
    }
    this.#retained = undefined;
  }

  /** As `retain()`, whose closures would be a quarter of what a call allocates. */
  #retain(owner: RefCount): void {
    owner.retainCount++;
    this.#retained = { owner, earlier: this.#retained };
  }
}

/**
 * A class, since V8 puts an object literal's getter in the old heap, which made collections most of the
 * cost. Its functions are made when they are asked for, so a call pays only for those that it uses.
 */
class PublicScope implements WorkScope {
  readonly #uses: Uses;
  readonly #target: Target;

  constructor(uses: Uses, target: Target) {
    this.#uses = uses;
    this.#target = target;
    if (!uses.scope.stream) Object.defineProperty(this, temporaryHandle, { value: true });
  }

  get read(): WorkScope['read'] {
    return (memory, options) => this.#uses.access('read', memory, options);
  }

  get write(): WorkScope['write'] {
    return (memory, options) => this.#uses.access('write', memory, options);
  }

  get scratch(): WorkScope['scratch'] {
    return (byteLength) => this.#uses.scratch(byteLength);
  }

  get keep(): WorkScope['keep'] {
    return (resource) => this.#uses.keep(resource);
  }

  get observe(): WorkScope['observe'] {
    return (observer) => this.#uses.observe(observer);
  }

  get handle(): CUstream {
    const { stream } = this.#uses.scope;
    this.#uses.checkActive();
    if (stream) stream.isLent = true;
    return this.#target.handle;
  }
}

/** Calls `work` and returns what it threw, which may be the fault of another device than this. */
function callWork(
  uses: Uses,
  work: (scope: WorkScope) => unknown,
  target: Target,
  label: WorkLabel,
): { error: unknown } | undefined {
  const { scope, memory } = uses;
  const { stream } = scope;
  let thrown: { error: unknown } | undefined;
  if (stream) stream.enqueueDepth++;
  try {
    refusePromise('work', work(new PublicScope(uses, target)));
  } catch (error) {
    thrown = { error };
  }
  if (stream && --stream.enqueueDepth === 0) stream.isLent = false;
  if (!stream || !memory) return thrown;
  const scratch = scope.temporaries.filter((each) => each instanceof Allocation);
  memory.push(...scratch.map((each): UsedMemory => ['The result of scratch()', each]));
  if (thrown || !stream.isUsable) deferCheck(memory);
  else checkWork(stream, label, memory, enqueue);
  return thrown;
}

/** A loop mostly repeats it, and a stream's log knows a label quicker than a name. */
let lastLabel = new WorkLabel('enqueue');

function labelOf({ name }: { name: unknown }): WorkLabel {
  const text = typeof name === 'string' ? name : '';
  return text === lastLabel.name ? lastLabel : (lastLabel = new WorkLabel('enqueue', text));
}

/** Runs a library's `work` in a scope that is its alone. */
export function enqueue(scope: Scope, work: (scope: WorkScope) => unknown, target: Target): void {
  const label = labelOf(work);
  const uses = new Uses(scope);
  try {
    const thrown = scope.run(() => callWork(uses, work, target, label), label);
    if (thrown) throw thrown.error;
  } finally {
    uses.end();
  }
}
