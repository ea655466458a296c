import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import {
  CudaNotFoundError,
  findDriver,
  findLibrary,
  type FoundLibrary,
  type LibraryName,
  type Major,
  requestedMajor,
  selectedMajor,
} from '@cuda-ts/pathfinder';
import { onWindows } from './addon-platforms.js';
import { loadAddon } from './addon.js';
import type { Addon, NativeFunction, NativeThread } from './addon-types.js';
import { CudaError, type CudaFailure, LoadError } from './errors.js';
import { driverIdentity } from './generated/driver-identity.js';

/** How a generated entry point describes its library. */
export interface LibraryIdentity {
  name: string;
  /** Its name in pathfinder. */
  file: LibraryName;
  statuses: Readonly<Record<string, number>>;
  /** Its function from a status to a sentence. */
  explains?: string;
  /** It works through the driver, in the current context. */
  usesContext?: boolean;
  /** It is loaded by its first call, on that call's thread. */
  isLarge?: boolean;
  /** It makes objects that a worker can own. */
  hasObjects?: boolean;
  /** It keeps state in the calling thread, so a `CallThread` takes all of its functions. */
  hasThreadState?: boolean;
  /** What Windows lacks: the whole library, or these functions. */
  linuxOnly?: true | readonly string[];
  /** Absent for a plain entry point, which follows the process. */
  major?: Major;
}

const opened = new Map<string, OpenedLibrary>();

const comesWithDriver = (file: LibraryName): boolean => file === 'cuda' || file === 'nvml';

function refuseOnWindows(what: string): void {
  if (!onWindows) return;
  const message = `NVIDIA has ${what} only for Linux, and this is Windows.`;
  throw new LoadError('ERR_NOT_SUPPORTED', message);
}

function processMajor(file: LibraryName): Major {
  // The driver's libraries need no toolkit, so none is looked for.
  const toolkit = comesWithDriver(file) ? undefined : toolkitMajor(file);
  const major = toolkit ?? requestedMajor() ?? findDriver()?.cudaMajor;
  return major !== undefined && major < 13 ? 12 : 13;
}

/** A program whose kernels are compiled already may have a profiling library and no toolkit. */
function toolkitMajor(file: LibraryName): Major | undefined {
  try {
    return selectedMajor();
  } catch (error) {
    if (error instanceof CudaNotFoundError && (file === 'cupti' || file === 'nvtx'))
      return undefined;
    throw error;
  }
}

/** Without a driver that works, cuFile 1.17 never returns from opening, and CUPTI 13.2 overflows the stack. */
function checkDriverFor(file: 'cufile' | 'cupti', major: Major): void {
  OpenedLibrary.of({ ...driverIdentity, major }).function('cuInit')(0);
  const newest = file === 'cupti' ? findDriver()?.cudaMajor : undefined;
  if (newest === undefined || newest >= major) return;
  const message =
    `CUPTI ${major} cannot work with this driver, which is for CUDA ${newest}. ` +
    `Update the driver, or set CUDA_TS_MAJOR=${newest}.`;
  throw new LoadError('ERR_CUDA_LIBRARY_LOAD', message);
}

/** A stub that is installed as the driver is opened, so that calls fail with NVIDIA's status for it. */
function driverOrItsStub(file: LibraryName): Pick<FoundLibrary, 'path' | 'dependencies'> {
  try {
    return findLibrary(file);
  } catch (error) {
    const problems = error instanceof CudaNotFoundError ? error.problems : [];
    const stub = problems.find(({ kind, path }) => kind === 'copied-stub' && !path.endsWith('.so'));
    if (stub === undefined) throw error;
    return { path: stub.path, dependencies: [] };
  }
}

/** conda's libraries come with their C++ library, but Node has loaded the system's by then. */
function cureFor(path: string, reason: string): string {
  const beside = join(dirname(path), 'libstdc++.so.6');
  if (!reason.includes('libstdc++.so.6: version') || !existsSync(beside)) return '';
  return `\nIt needs a newer C++ library than the system's. Start Node with LD_PRELOAD=${beside}`;
}

/** A CUDA library, loaded into one major's addon. */
export class OpenedLibrary {
  readonly addon: Addon;
  readonly #path: string;
  readonly #dependencies: readonly string[];
  readonly #identity: LibraryIdentity;
  readonly #functions = new Map<string, NativeFunction>();
  /** For a library that works through the driver: the driver, or the error that says why there is none. */
  readonly #driver: OpenedLibrary | CudaNotFoundError | undefined;
  #state: 'unloaded' | 'loaded elsewhere' | 'loaded' = 'unloaded';

  static of(identity: LibraryIdentity): OpenedLibrary {
    if (identity.linuxOnly === true) refuseOnWindows(`the ${identity.name} library`);
    const major = identity.major ?? processMajor(identity.file);
    const key = `${major}/${identity.name}`;
    const library = opened.get(key) ?? new OpenedLibrary(identity, major);
    opened.set(key, library);
    return library;
  }

  private constructor(
    identity: LibraryIdentity,
    readonly major: Major,
  ) {
    const { file, usesContext } = identity;
    const { path, dependencies } = comesWithDriver(file)
      ? driverOrItsStub(file)
      : findLibrary(file, { major, scope: 'local' });
    this.#path = path;
    this.#dependencies = dependencies;
    this.#identity = identity;
    // Opened first, so that the library's own search by name finds the same one.
    this.#driver = usesContext && file !== 'cuda' ? openDriver(major) : undefined;
    if (file === 'cufile' || file === 'cupti') checkDriverFor(file, major);
    this.addon = loadAddon(major);
    this.addon.setErrorFactory((library, call, status, detail, outputs) => {
      const failed = opened.get(`${major}/${library}`) as OpenedLibrary;
      return new CudaError({ ...failed.#describe(call, status, detail), outputs });
    });
    // They have to wait for the worker's streams, which are listed with the process's driver.
    if (identity.hasObjects && this.#driver instanceof OpenedLibrary) {
      this.addon.listObjectsIn(OpenedLibrary.of(driverIdentity).addon.ownedResources());
    }
    if (!identity.isLarge) this.#load();
  }

  #load(): void {
    try {
      this.addon.open(this.#identity.name, this.#path, this.#dependencies);
    } catch (cause) {
      const reason = (cause as Error).message;
      const message = `${this.#path} could not be loaded: ${reason}${cureFor(this.#path, reason)}`;
      throw new LoadError('ERR_CUDA_LIBRARY_LOAD', message, { cause });
    }
    this.#state = 'loaded';
  }

  /** Calls a function's `.async` form. */
  callAsync(
    name: string,
    isOwned: boolean,
    args: unknown[],
    thread?: NativeThread,
  ): Promise<unknown> {
    const loading =
      this.#state === 'unloaded' &&
      this.addon.bindUnloaded(this.#identity.name, name, isOwned, this.#path, this.#dependencies);
    if (!loading) return this.function(name, isOwned).async.apply(thread, args);
    return loading.apply(thread, args).then(
      (result) => {
        if (this.#state === 'unloaded') this.#state = 'loaded elsewhere';
        return result;
      },
      (error: unknown) => {
        // If the library or the function could not be loaded, this throws the error that says so.
        this.function(name, isOwned);
        throw error;
      },
    );
  }

  function(name: string, isOwned = false): NativeFunction {
    if (this.#state !== 'loaded') this.#load();
    const key = isOwned ? `owned ${name}` : name;
    const native = this.#functions.get(key) ?? this.addon.bind(this.#identity.name, name, isOwned);
    if (!native) {
      const { linuxOnly = [] } = this.#identity;
      if (linuxOnly !== true && linuxOnly.includes(name)) refuseOnWindows(name);
      throw new LoadError(
        'ERR_CUDA_FUNCTION_NOT_FOUND',
        native === null
          ? `${name} is not in CUDA ${this.major}, which this process uses.`
          : `${name} is not in ${this.#path}. It needs a newer release of that library.`,
      );
    }
    this.#functions.set(key, native);
    return native;
  }

  /** `detail` is errno if the status is -1, and otherwise the driver's status behind cuFile's. */
  #describe(call: string, status: number, detail: number): CudaFailure {
    const { name: library, statuses } = this.#identity;
    const driver = this.#driver;
    if (status === -1 && detail !== 0) {
      const [code = `ERR_ERRNO_${detail}`, explanation] = getSystemErrorMap().get(-detail) ?? [];
      return { library, call, status, code, explanation };
    }
    const code = Object.keys(statuses).find((key) => statuses[key] === status);
    const failure = { library, call, status, code: code ?? `ERR_CUDA_STATUS_${status}` };
    if (driver instanceof CudaNotFoundError) {
      return { ...failure, explanation: 'no NVIDIA driver was found', cause: driver };
    }
    if (driver && detail !== 0) {
      const cause = new CudaError(driver.#describe(call, detail, 0));
      return { ...failure, explanation: cause.code, cause };
    }
    if (driver && code === 'cudaErrorInsufficientDriver')
      return { ...failure, ...driver.#explainOldDriver() };
    return { ...failure, explanation: this.#explain(call, status) };
  }

  /** Why a runtime may find this driver too old. An older runtime says the same of the stub. */
  #explainOldDriver(): Pick<CudaFailure, 'explanation' | 'cause'> {
    try {
      const version = this.function('cuDriverGetVersion')() as number;
      return {
        explanation: `the driver is for CUDA ${Math.floor(version / 1000)}.${(version % 1000) / 10}`,
      };
    } catch (cause) {
      return { explanation: (cause as Error).message, cause: cause as Error };
    }
  }

  #explain(call: string, status: number): string | undefined {
    const { explains } = this.#identity;
    if (explains === undefined || call === explains) return undefined;
    try {
      const text = this.function(explains)(status) as string;
      // NVML's stub answers with a page of warnings.
      return text.includes('\n') ? undefined : text;
    } catch {
      // The stub driver fails this too, and the first failure is the one to report.
      return undefined;
    }
  }
}

function openDriver(major: Major): OpenedLibrary | CudaNotFoundError {
  try {
    return OpenedLibrary.of({ ...driverIdentity, major });
  } catch (error) {
    // Some calls, such as those for versions, work without one.
    if (error instanceof CudaNotFoundError) return error;
    throw error;
  }
}
