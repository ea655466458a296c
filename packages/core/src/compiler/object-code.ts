import { basename } from 'node:path';
import { inspect } from 'node:util';
import { cuLibraryGetModule, type CUmodule } from '@cuda-ts/bindings/driver';
import { type AbortOptions, checkOptions, checkString } from '../common/checks.js';
import { closedError, wrongType } from '../common/errors.js';
import { runAsync, runSync, type Steps } from '../common/steps.js';
import type { Context } from '../context/context.js';
import { CudaObject } from '../context/cuda-object.js';
import type { Usable } from '../context/driver-stream.js';
import { Image, type Module } from '../context/module.js';
import type { DType, Members } from '../views/dtype.js';
import type { ImportedView } from '../views/view.js';
import type { PchStatus } from './backends/nvrtc.js';
import { readInput, withoutFolders } from './files.js';
import {
  copyOf,
  type ForeignCodeOptions,
  foreignCodeOptions,
  foreignParts,
} from './foreign-code.js';
import { invalidCode } from './formats/contents.js';
import type { CodeType } from './formats/index.js';
import { decodeText } from './formats/ptx.js';
import { type GlobalOptions, viewOfGlobal } from './globals.js';
import {
  type ArgumentsOf,
  contextOn,
  type DeclaredStruct,
  Kernel,
  notLinkedError,
  type ParameterType,
} from './kernel.js';
import { KernelTable } from './kernel-table.js';
import { explainLoadFailure } from './load-failure.js';
import type { CppBackend } from './options/types.js';
import type { Origin } from './origin.js';
import { isChecks } from './parameter.js';
import type { CodeParts } from './parts.js';
import { deserializeParts, serializeParts } from './serialized.js';
import { applySignature } from './signatures/supplied.js';
import { hasSystemCall } from './system-calls.js';
import { findStruct, withLayout } from './type-table.js';
import { VariableOrder } from './variable-order.js';

function isLoadable({ type }: CodeParts): boolean {
  return type === 'cubin' || type === 'ptx' || type === 'fatbin';
}

/**
 * Compiled code, with the names and signatures of its kernels. Closing it unloads it from every
 * device, once its queued launches are over.
 * @example
 * ```ts
 * const bytes = (await Program.fromFile('saxpy.cu').compile()).serialize();
 * // Later, or on a machine with no toolkit:
 * const kernel = ObjectCode.deserialize(bytes).getKernel('saxpy');
 * ```
 * @see docs/compiling.md
 * @see docs/compiling.md#compile-ahead-of-time
 */
export class ObjectCode extends CudaObject {
  readonly #parts: CodeParts;
  readonly #origin: Origin | undefined;
  readonly #table: KernelTable;
  readonly #image: Image;
  readonly #kernels = new Map<string, Kernel>();
  #variables: VariableOrder | undefined;

  /** @hidden */
  constructor(parts: CodeParts, origin?: Origin) {
    const explain = explainLoadFailure.bind(undefined, parts);
    const image = new Image(parts.bytes, parts.type !== 'cubin', explain);
    image.mayCall = hasSystemCall.bind(undefined, parts);
    super(image);
    this.#parts = parts;
    this.#origin = origin;
    this.#table = KernelTable.of(parts.kernels);
    this.#image = image;
  }

  /** @internal */
  static partsOf(this: void, what: string, value: unknown): CodeParts {
    if (typeof value === 'object' && value !== null && #parts in value) return value.#code();
    throw wrongType(what, 'an ObjectCode', value);
  }

  /** Takes a copy of code that was compiled elsewhere, and refuses it if it is damaged. */
  static from(bytes: Uint8Array | ArrayBuffer, options: ForeignCodeOptions = {}): ObjectCode {
    checkOptions('ObjectCode.from', options, foreignCodeOptions);
    return new ObjectCode(foreignParts(copyOf(bytes), options));
  }

  /** Reads a file of any {@link CodeType} at once. */
  static fromFile(pathOrUrl: string | URL, options: ForeignCodeOptions = {}): ObjectCode {
    checkOptions('ObjectCode.fromFile', options, foreignCodeOptions);
    const { path, bytes } = readInput(pathOrUrl);
    return new ObjectCode(foreignParts(copyOf(bytes), options, basename(path)));
  }

  /** Restores what {@link serialize} wrote. A string is those bytes in base64. */
  static deserialize(bytes: Uint8Array | ArrayBuffer | string): ObjectCode {
    const stored = typeof bytes === 'string' ? Buffer.from(bytes, 'base64') : copyOf(bytes);
    return new ObjectCode(deserializeParts(stored));
  }

  /** What errors call it. */
  get name(): string {
    return this.#parts.name;
  }

  /** The compiler that made it, if it is from a {@link Program} in CUDA C++. */
  get backend(): CppBackend | undefined {
    return this.#parts.backend;
  }

  /** What became of the precompiled header, if its compile had `pch` or `createPch`. */
  get pchStatus(): PchStatus | undefined {
    return this.#parts.pchStatus;
  }

  /** The form of the code. */
  get type(): CodeType {
    return this.#parts.type;
  }

  /** A copy of the code. */
  get bytes(): Uint8Array<ArrayBuffer> {
    return this.#open().bytes.slice();
  }

  /** The code as text, if it is PTX. */
  get text(): string | undefined {
    return this.type === 'ptx' ? decodeText(this.#open().bytes) : undefined;
  }

  /** The warnings of the compile or link that made it. */
  get log(): string {
    return this.#parts.log;
  }

  /** The names of its kernels, sorted. Those inside Thrust and CUB are left out. */
  get kernelNames(): string[] {
    return this.#table.kernels.map(({ name }) => name);
  }

  /**
   * Finds a kernel by its name in the source, such as `'ns::scale<float>'`, or by its symbol.
   * @throws `ERR_KERNEL_NOT_FOUND` if no kernel has that name, or several do.
   */
  getKernel(name: string): Kernel;
  /** The signature supplies what is unknown, is checked against the rest, and types the launch. */
  getKernel<const Signature extends readonly ParameterType[]>(
    name: string,
    signature: Signature,
  ): Kernel<ArgumentsOf<Signature>>;
  getKernel(name: string, signature?: unknown): Kernel {
    this.#code();
    if (signature !== undefined) return this.#makeKernel(name, signature);
    let kernel = this.#kernels.get(name);
    if (!kernel) this.#kernels.set(name, (kernel = this.#makeKernel(name)));
    return kernel;
  }

  /**
   * The dtype of a struct, with the names, offsets and types that the compiler gave its members.
   * `M` only tells TypeScript what those are, and is not checked.
   * @throws `ERR_TYPE_NOT_FOUND` if no struct has that name, or several do.
   * @see docs/compiler.md#structs
   */
  getType<M extends Members = Members>(name: string): DeclaredStruct<M> {
    return findStruct(this.#code().types, checkString('name', name)).dtype as DeclaredStruct<M>;
  }

  /**
   * A view of a `__device__`, `__constant__` or `__managed__` variable, by its name in the source or
   * its symbol, with its declared dtype and shape. This loads the code, blocking, which then stays
   * until the view is closed too.
   */
  getGlobal<const D extends DType = DType>(
    name: string,
    options: GlobalOptions<D> = {},
  ): ImportedView<D> {
    checkString('name', name);
    checkOptions('getGlobal', options, ['device', 'dtype', 'shape']);
    const { device = { ordinal: 0 }, dtype, shape } = options;
    const context = runSync(this.#contextOn(device));
    return viewOfGlobal(this.#parts, this.#image, this.#variableOrder(), context, {
      name,
      dtype,
      shape,
    });
  }

  /** Loads it off the event loop. Otherwise it loads, blocking, at each kernel's first launch. */
  async load(device: { readonly ordinal: number }, options: AbortOptions = {}): Promise<void> {
    checkOptions('load', options, ['signal']);
    await runAsync(this.#load(device), options.signal);
  }

  /** The blocking version of {@link load}. */
  loadSync(device: { readonly ordinal: number }): void {
    runSync(this.#load(device));
  }

  /** Its module on a device, for the bindings. This loads it, blocking. It lasts until `close()`. */
  getModule(device: { readonly ordinal: number }): CUmodule {
    const { library } = runSync(this.#load(device));
    return runSync(contextOn(device)).run(() => cuLibraryGetModule(library));
  }

  /** The code with its names, signatures and types, in a versioned format with a checksum. */
  serialize(): Uint8Array<ArrayBuffer> {
    return serializeParts(withoutFolders(this.#open()));
  }

  /** @internal */
  override [inspect.custom](): string {
    const state = `${this.type}, ${this.#parts.bytes.length} bytes${this.closed ? ', closed' : ''}`;
    return `ObjectCode (${state}) [${this.kernelNames.join(', ')}]`;
  }

  #open(): CodeParts {
    if (this.closed) throw closedError('The ObjectCode');
    return this.#parts;
  }

  #code(): CodeParts {
    const parts = this.#open();
    if (parts.bytes.length > 0) return parts;
    throw invalidCode(`${parts.name} was compiled with fdeviceSyntaxOnly, which gives no code`);
  }

  #makeKernel(spelling: string, signature?: unknown): Kernel {
    const record = this.#table.find(checkString('name', spelling));
    const { name, symbol, variables } = record;
    const known = record.parameters?.map((each) => withLayout(this.#parts.types, each));
    const checks = isChecks(known?.at(-1)) ? known?.pop() : undefined;
    const parameters = signature === undefined ? known : applySignature(name, known, signature);
    const usesNone = variables?.reads.length === 0 && variables.writes.length === 0;
    const variablesIn = (context: Context): Usable | undefined =>
      usesNone ? undefined : this.#variableOrder().usableFor(context, record);
    const image = isLoadable(this.#parts) ? this.#image : undefined;
    return new Kernel({
      name,
      symbol,
      parameters,
      checks,
      origin: this.#origin,
      unverified: !known,
      image,
      variablesIn,
      owner: this,
    });
  }

  #variableOrder(): VariableOrder {
    return (this.#variables ??= new VariableOrder(this.#parts));
  }

  *#contextOn(device: { readonly ordinal: number }): Steps<Context> {
    if (!isLoadable(this.#code())) throw notLinkedError();
    return yield* contextOn(device);
  }

  *#load(device: { readonly ordinal: number }): Steps<Module> {
    const context = yield* this.#contextOn(device);
    const symbols = this.#table.kernels.map(({ symbol }) => symbol);
    return yield* this.#image.load(context, symbols);
  }
}
