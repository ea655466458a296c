import { basename } from 'node:path';
import { inspect, types } from 'node:util';
import { type AbortOptions, checkOneOf, checkOptions, checkString } from '../common/checks.js';
import { closedError, withCode, wrongType } from '../common/errors.js';
import { closeWhenCollected } from '../common/lifetime.js';
import { runAsync, runSync, type Steps } from '../common/steps.js';
import { Gpu } from '../context/gpu.js';
import { Image } from '../context/module.js';
import { readInput } from './files.js';
import { type CodeType, codeTypes, decodeText, detectType, readContents } from './formats/index.js';
import { encodePtx } from './formats/ptx.js';
import { KernelTable, type NamedKernel } from './kernel-table.js';
import { type ArgumentsOf, Kernel, type ParameterType } from './kernel.js';
import { type CodeParts, deserializeParts, serializeParts } from './serialized.js';
import { applySignature } from './signatures/supplied.js';

export let partsOf: (what: string, code: unknown) => CodeParts;

export function notLinkedError(): TypeError {
  const message = 'LTO-IR cannot run as it is. Link it first: await new Linker([code]).link()';
  return withCode('ERR_NOT_LINKED', new TypeError(message));
}

function copyOf(bytes: unknown): Uint8Array {
  if (types.isAnyArrayBuffer(bytes)) return new Uint8Array(bytes).slice();
  if (!types.isUint8Array(bytes)) throw wrongType('bytes', 'a Uint8Array or an ArrayBuffer', bytes);
  return new Uint8Array(bytes);
}

function foreignParts(given: Uint8Array, type: CodeType, name: string): CodeParts {
  const bytes = type === 'ptx' ? encodePtx(decodeText(given)) : given;
  const kernels = readContents(type, bytes).kernels.map((entry) => ({ ...entry, aliases: [] }));
  return { type, bytes, name, log: '', kernels };
}

/** Compiled code, with the names and signatures of its kernels. */
export class ObjectCode {
  readonly #parts: CodeParts;
  readonly #table: KernelTable;
  readonly #image: Image;
  readonly #kernels = new Map<string, Kernel>();

  static {
    partsOf = (what, value) => {
      if (typeof value === 'object' && value !== null && #parts in value) return value.#open();
      throw wrongType(what, 'an ObjectCode', value);
    };
  }

  /** @internal */
  constructor(parts: CodeParts) {
    this.#parts = parts;
    this.#table = new KernelTable(parts.kernels);
    this.#image = new Image(parts.bytes);
    closeWhenCollected(this, this.#image);
  }

  /** Takes a copy of code that was compiled elsewhere. Its type is detected unless given. */
  static from(
    bytes: Uint8Array | ArrayBuffer,
    options: { readonly type?: CodeType } = {},
  ): ObjectCode {
    checkOptions('ObjectCode.from', options, ['type']);
    const copy = copyOf(bytes);
    const type = checkOneOf('type', options.type ?? detectType(copy), codeTypes);
    return new ObjectCode(foreignParts(copy, type, `the given ${type}`));
  }

  /** Reads a cubin, PTX or LTO-IR file at once. */
  static fromFile(pathOrUrl: string | URL): ObjectCode {
    const { path, bytes } = readInput(pathOrUrl);
    return new ObjectCode(foreignParts(copyOf(bytes), detectType(bytes), basename(path)));
  }

  /** Restores what {@link serialize} wrote. */
  static deserialize(bytes: Uint8Array | ArrayBuffer): ObjectCode {
    return new ObjectCode(deserializeParts(copyOf(bytes)));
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

  /** The names of its kernels, sorted. */
  get kernelNames(): string[] {
    return this.#table.kernels.map(({ name }) => name);
  }

  /** Whether {@link close} has been called. */
  get closed(): boolean {
    return this.#image.closed;
  }

  /** Finds a kernel by its name in the source, such as `'ns::scale<float>'`, or by its symbol. */
  getKernel(name: string): Kernel;
  /** The signature supplies what is unknown, is checked against the rest, and types the launch. */
  getKernel<const Signature extends readonly ParameterType[]>(
    name: string,
    signature: Signature,
  ): Kernel<ArgumentsOf<Signature>>;
  getKernel(name: string, signature?: unknown): Kernel {
    this.#open();
    if (signature === undefined) {
      const kernel = this.#kernels.get(name) ?? this.#toKernel(this.#find(name));
      this.#kernels.set(name, kernel);
      return kernel;
    }
    const found = this.#find(name);
    return this.#toKernel(found, applySignature(found.name, found.parameters, signature));
  }

  /** Loads it off the event loop. Otherwise it loads, blocking, at each kernel's first launch. */
  async load(device: { readonly ordinal: number }, options: AbortOptions = {}): Promise<void> {
    checkOptions('load', options, ['signal']);
    await runAsync(this.#load(device), options.signal);
  }

  /** The blocking twin of {@link load}. */
  loadSync(device: { readonly ordinal: number }): void {
    runSync(this.#load(device));
  }

  /** The code with its names and signatures, in a versioned format with a checksum. */
  serialize(): Uint8Array<ArrayBuffer> {
    return serializeParts(this.#open());
  }

  /** Unloads it from every device, once its queued launches are over. */
  close(): void {
    this.#image.close();
  }

  /** The same as {@link close}. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  [inspect.custom](): string {
    const state = `${this.type}, ${this.#parts.bytes.length} bytes${this.closed ? ', closed' : ''}`;
    return `ObjectCode (${state}) [${this.kernelNames.join(', ')}]`;
  }

  #open(): CodeParts {
    if (this.closed) throw closedError('The ObjectCode');
    return this.#parts;
  }

  #find(name: string): NamedKernel {
    return this.#table.find(checkString('name', name));
  }

  #toKernel({ name, symbol, parameters: known }: NamedKernel, parameters = known): Kernel {
    const image = this.type === 'ltoir' ? undefined : this.#image;
    return new Kernel({
      name,
      symbol,
      parameters,
      unverified: !known,
      image,
      owner: this,
      launchable: undefined,
    });
  }

  *#load(device: { readonly ordinal: number } | undefined): Steps<void> {
    if (typeof device?.ordinal !== 'number') throw wrongType('device', 'a Device', device);
    if (this.type === 'ltoir') throw notLinkedError();
    const context = yield* Gpu.get(device.ordinal).context();
    const symbols = this.#parts.kernels.map(({ symbol }) => symbol);
    yield* this.#image.load(context, symbols);
  }
}
