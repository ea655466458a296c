import { cuCtxGetCurrent, cuCtxSetCurrent, type CUstream } from '@cuda-ts/bindings/driver';
import type { Device } from '@cuda-ts/core';
import { allocationOf } from '../allocation/access.js';
import { Allocation } from '../allocation/allocation.js';
import { checkBoolean, checkInteger, checkOptions } from '../common/checks.js';
import { debugMode } from '../common/debug-mode.js';
import { closedError, invalidState, wrongType, wrongValue } from '../common/errors.js';
import { releaseOrWarn } from '../common/lifetime.js';
import { RefCount } from '../common/ref-count.js';
import { Kernel } from '../compiler/kernel.js';
import { temporaryHandle } from '../context/borrowed-stream.js';
import { refusePromise } from '../context/capturing.js';
import type { Context } from '../context/context.js';
import { CudaObject } from '../context/cuda-object.js';
import { DriverStream, type Usable } from '../context/driver-stream.js';
import { type KernelHandle, kernelHandles } from '../context/kernel-handle.js';
import { Image } from '../context/module.js';
import { Resource } from '../context/resource.js';
import { WorkLabel } from '../context/work-log.js';
import type { BufferSlice, CudaBuffer, DeviceData } from '../memory/buffer.js';
import type { DeviceArray } from '../memory/device-array.js';
import type { OutputOptions } from '../memory/resources/choose.js';
import type { MemoryResource } from '../memory/resources/resource.js';
import { OpaqueArray, type TextureArray } from '../texture/array.js';
import type { TexelType } from '../texture/format.js';
import type { DType, ValueOf } from '../views/dtype.js';
import type { Shape } from '../views/layout.js';
import { regionOf } from '../views/region.js';
import type { TypedArray } from '../views/typed-arrays.js';
import type { StridedMemoryView } from '../views/view.js';
import {
  checkWritable,
  contiguousOperandOf,
  type CudaOperand,
  operandOf,
} from '../work/operand.js';
import type { Scope } from '../work/scope.js';
import type { LaunchConfig } from './config.js';
import { checkWork, deferCheck, type UsedMemory } from './debug-checks.js';
import { Event } from './event.js';

/** Options of {@link WorkScope.read} and {@link WorkScope.write}. */
export interface AccessOptions {
  /** The work honours the view's `byteStrides`. Without this, a view with gaps is refused. */
  readonly strided?: boolean | undefined;
}

/**
 * What {@link WorkTarget.enqueue} gives to its function. It is valid until that returns, and its
 * members need no `this`.
 * @see docs/writing-a-library.md
 */
export interface WorkScope {
  /** The stream to queue the work on. In a graph, the driver is capturing it. */
  readonly handle: CUstream;
  /**
   * Returns the address of the first element of memory that the work reads. The memory is then
   * ready for that work, and outlasts it even if it is closed. Only OpenGL's memory does not:
   * closing that unmaps it, after the work queued so far.
   * @throws `TypeError` if it is closed, on a device that is out of reach, or not contiguous.
   */
  read(this: void, memory: DeviceData, options?: AccessOptions): bigint;
  /** The same as {@link read}, for memory that the work changes. It must be writable. */
  write(this: void, memory: DeviceData, options?: AccessOptions): bigint;
  /** Returns the address of device memory for this work alone, aligned to 256 bytes. */
  scratch(this: void, byteLength: number): bigint;
  /**
   * Has something that the work uses outlast it, even if that is closed. A graph keeps it.
   * @throws `TypeError` for a {@link GraphDefinition} or a {@link GraphicsResource}.
   */
  keep(
    this: void,
    resource: CudaObject | Kernel<readonly unknown[]> | KernelHandle<'struct'> | DeviceData,
  ): void;
}

/** Where {@link WorkTarget.allocate} and its like take their memory from. */
export interface BuilderAllocateOptions {
  /** In a graph, a {@link GraphMemoryResource} adds a node. Any other allocates at once. */
  readonly resource?: MemoryResource | undefined;
}

/**
 * Something that takes GPU work: a {@link Stream}, which runs it, or a {@link GraphBuilder}, which
 * records it. A function that is written against this works with both.
 * @example
 * ```ts
 * function duplicate(target: WorkTarget, x: DeviceArray) {
 *   const y = target.empty(x.shape, x.dtype);
 *   target.enqueue(({ handle, read, write }) => {
 *     cuMemcpyDtoDAsync(write(y), read(x), x.byteLength, handle);
 *   });
 *   return y;
 * }
 * ```
 * @see docs/writing-a-library.md
 */
export interface WorkTarget {
  /** The device that the work runs on. */
  readonly device: Device;
  /** Adds a kernel, having checked each argument against its signature. */
  launch<Arguments extends readonly unknown[]>(
    kernel: Kernel<Arguments>,
    config: LaunchConfig,
    ...args: NoInfer<Arguments>
  ): void;
  /** Adds a copy of `source`, whatever its layout, into a new contiguous array. */
  copy<D extends DType>(source: StridedMemoryView<D>): DeviceArray<D>;
  /** Adds a copy of `source` into a new buffer. */
  copy(source: BufferSlice): CudaBuffer;
  /** Adds a copy of a texture array into a new contiguous array. */
  copy<D extends TexelType>(source: TextureArray<D>): DeviceArray<D>;
  /** Adds a copy between CUDA memory in any layout, or texture arrays, of one type and shape. */
  copy(source: DeviceData | TextureArray, destination: DeviceData | TextureArray): void;
  /** Adds the work of setting every element of a view to `value`. */
  fill<D extends DType>(
    destination: StridedMemoryView<D>,
    value: NoInfer<ValueOf<D, bigint | number>>,
  ): void;
  /** Adds the work of filling a buffer with a byte, or with the bytes of a typed array repeated. */
  fill(destination: BufferSlice, value: number | TypedArray): void;
  /** Allocates untyped memory, whose contents are arbitrary. */
  allocate(byteLength: number, options?: BuilderAllocateOptions): CudaBuffer;
  /** Allocates an array whose contents are arbitrary. */
  empty<const D extends DType>(
    shape: Shape,
    dtype: D,
    options?: BuilderAllocateOptions & OutputOptions,
  ): DeviceArray<D>;
  /** Allocates an array, and adds the work of filling it with zeros. */
  zeros<const D extends DType>(
    shape: Shape,
    dtype: D,
    options?: BuilderAllocateOptions,
  ): DeviceArray<D>;
  /**
   * Calls `work` at once, to queue calls of the bindings or of another library on `scope.handle`.
   * Inside it the device's context is current, and afterwards the caller's is again, also after a
   * throw. It must not be async.
   */
  enqueue(work: (scope: WorkScope) => void): void;
}

/** Returns a stream, a graph's builder or the like. `name` is that of the function that takes it. */
export function checkTarget(name: string, target: unknown): WorkTarget {
  if (typeof (target as Partial<WorkTarget> | undefined)?.enqueue === 'function')
    return target as WorkTarget;
  throw wrongType(`The first argument of ${name}`, "a stream or a graph's builder", target);
}

function accessed(
  access: string,
  memory: unknown,
  options: AccessOptions | undefined,
): CudaOperand {
  if (options !== undefined) checkOptions(access, options, ['strided']);
  const what = `The memory to ${access}`;
  if (checkBoolean('strided', options?.strided ?? false)) return operandOf(what, memory);
  const advice = 'Copy it first, or pass { strided: true } if the work honours its strides';
  return contiguousOperandOf(what, memory, advice);
}

const kept = 'The argument of keep()';

/** What owns the handle or the memory that a value stands for. */
function ownerOf(value: unknown): RefCount {
  if (value instanceof Event) return value.recording;
  if (value instanceof Kernel) return Kernel.detailsOf(value).image ?? new RefCount();
  const used = kernelHandles.get(value as object)?.resource;
  const owner =
    CudaObject.resourceOf(value) ??
    regionOf(value)?.device ??
    (used && (allocationOf(used) ?? used));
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
function accessesOf(value: object, context: Context): (Usable | undefined)[] {
  if (value instanceof Kernel) return [Kernel.detailsOf(value).variablesIn?.(context)];
  return OpaqueArray.isOne(value) ? value.accesses(true) : [kernelHandles.get(value)?.resource];
}

function keep(scope: Scope, owner: RefCount): void {
  if (owner instanceof Resource || owner instanceof Image) scope.use(owner, kept);
  // A stream outlasts its own work anyway, and a borrowed one must be given back when it is closed.
  else if (owner instanceof DriverStream) return;
  // The rest do not note the streams that use them, so a stand-in does.
  else scope.own(new Resource(scope.context, owner.retain()));
}

/** Calls `work` and returns what it threw, which may be the fault of another device than this. */
function callWork({ context, stream }: Scope, work: () => unknown): { error: unknown } | undefined {
  if (stream) stream.enqueueDepth++;
  try {
    refusePromise('work', work());
    return undefined;
  } catch (error) {
    return { error };
  } finally {
    if (stream) stream.enqueueDepth--;
    // A library may have changed the context, as cudaSetDevice does.
    if (cuCtxGetCurrent() !== context.handle) cuCtxSetCurrent(context.handle);
  }
}

/** Runs a library's `work` in a scope that is its alone. `getHandle` gives the stream for it. */
export function enqueue(
  scope: Scope,
  work: (scope: WorkScope) => unknown,
  getHandle: () => CUstream,
): void {
  const { name } = work as { name: unknown };
  const label = new WorkLabel('enqueue', typeof name === 'string' ? name : '');
  // The work may close these before it has queued what uses them.
  const releases: (() => void)[] = scope.stream ? [scope.stream.retain()] : [];
  const used: UsedMemory[] = [];
  let isOver = false;
  const checkActive = (): void => {
    if (isOver)
      throw invalidState('The scope of enqueue() is valid only until its function returns');
  };
  const access = (how: 'read' | 'write') => (memory: unknown, options?: AccessOptions) => {
    checkActive();
    const operand = accessed(how, memory, options);
    if (how === 'write') checkWritable(operand);
    scope[how](operand.region, operand.what);
    releases.push(operand.allocation.retain());
    used.push([`The argument of ${how}()`, operand.allocation]);
    return operand.region.address;
  };
  const workScope: WorkScope = {
    get handle() {
      checkActive();
      return getHandle();
    },
    read: access('read'),
    write: access('write'),
    scratch(byteLength) {
      checkActive();
      return scope.scratch(checkInteger('byteLength', byteLength));
    },
    keep(resource) {
      checkActive();
      const owner = ownerOf(resource);
      keep(scope, owner);
      for (const access of accessesOf(resource, scope.context)) if (access) scope.use(access, kept);
      releases.push(owner.retain());
    },
  };
  if (!scope.stream) Object.defineProperty(workScope, temporaryHandle, { value: true });
  const run = (): ReturnType<typeof callWork> => {
    const thrown = callWork(scope, () => work(workScope));
    if (!scope.stream || debugMode() !== 'on') return thrown;
    const scratch = scope.temporaries.filter((each) => each instanceof Allocation);
    used.push(...scratch.map((each): UsedMemory => ['The result of scratch()', each]));
    if (thrown || !scope.stream.isUsable) deferCheck(used);
    else checkWork(scope.stream, label, used, enqueue);
    return thrown;
  };
  try {
    const thrown = scope.run(run, label);
    if (thrown) throw thrown.error;
  } finally {
    isOver = true;
    // In reverse, so that the stream outlasts the frees that are queued on it.
    for (const release of releases.reverse()) releaseOrWarn(release);
  }
}
