import { findDriver, findLibrary, requestedMajor, selectToolkit } from '@cuda-ts/pathfinder';
import { type Addon, loadAddon, type Major, type NativeFunction } from './addon.js';
import { CudaError, LoadError } from './errors.js';

/** How a generated entry point describes its library. */
export interface LibraryIdentity {
  name: string;
  /** Its name in pathfinder. */
  file: Parameters<typeof findLibrary>[0];
  statuses: Readonly<Record<string, number>>;
  /** Undefined for a plain entry point, which follows the process. */
  major: Major | undefined;
}

const opened = new Map<string, OpenedLibrary>();

function processMajor(file: LibraryIdentity['file']): Major {
  // The driver needs no toolkit, so none is looked for.
  const major =
    file === 'cuda' ? (requestedMajor() ?? findDriver()?.cudaMajor) : selectToolkit().major;
  return major !== undefined && major < 13 ? 12 : 13;
}

/** A CUDA library, loaded into one major's addon. */
export class OpenedLibrary {
  readonly addon: Addon;
  readonly #path: string;
  readonly #identity: LibraryIdentity;
  readonly #functions = new Map<string, NativeFunction>();

  static of(identity: LibraryIdentity): OpenedLibrary {
    const major = identity.major ?? processMajor(identity.file);
    const key = `${major}/${identity.name}`;
    const library = opened.get(key) ?? new OpenedLibrary(identity, major);
    opened.set(key, library);
    return library;
  }

  private constructor(identity: LibraryIdentity, major: Major) {
    const { name, file } = identity;
    const { path, dependencies } = findLibrary(file, file === 'cuda' ? {} : { major });
    this.#path = path;
    this.#identity = identity;
    this.addon = loadAddon(major);
    this.addon.setErrorFactory((library, call, status, handle) =>
      (opened.get(`${major}/${library}`) as OpenedLibrary).#error(call, status, handle),
    );
    try {
      this.addon.open(name, path, dependencies);
    } catch (cause) {
      const message = `${path} could not be loaded: ${(cause as Error).message}`;
      throw new LoadError('ERR_CUDA_LIBRARY_LOAD', message, { cause });
    }
  }

  function(name: string): NativeFunction {
    const native = this.#functions.get(name) ?? this.addon.bind(this.#identity.name, name);
    if (!native) {
      const message = `${name} is not in ${this.#path}. It needs a newer release of that library.`;
      throw new LoadError('ERR_CUDA_FUNCTION_NOT_FOUND', message);
    }
    this.#functions.set(name, native);
    return native;
  }

  #error(call: string, status: number, handle: bigint | undefined): CudaError {
    const { name: library, statuses } = this.#identity;
    const code = Object.keys(statuses).find((key) => statuses[key] === status);
    const explains = library === 'driver' && call !== 'cuGetErrorString';
    return new CudaError({
      library,
      call,
      status,
      handle,
      code: code ?? `ERR_CUDA_STATUS_${status}`,
      explanation: explains ? this.#explain(status) : undefined,
    });
  }

  #explain(status: number): string | undefined {
    try {
      return this.function('cuGetErrorString')(status) as string;
    } catch {
      // The stub driver fails this too, and the first failure is the one to report.
      return undefined;
    }
  }
}
