import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkArray, checkOneOf, checkOptions, checkText } from './arguments.js';
import { CATALOGUE, COMPONENT_NAMES, isDriverLibrary, supportedNames } from './catalogue/index.js';
import type {
  BinaryName,
  BitcodeName,
  ComponentName,
  HeadersName,
  LibraryName,
  StaticLibraryName,
} from './catalogue/names.js';
import { requireDriver } from './driver.js';
import { withOpenedChecked } from './opened-by-name.js';
import { findInstallations, toToolkit } from './search/installation.js';
import { Search } from './search/search.js';
import { Selection } from './selection.js';
import { MAJORS } from './settings.js';
import type {
  FindLibraryOptions,
  FindOptions,
  Found,
  FoundLibrary,
  FoundNvcc,
  Major,
  SelectedToolkit,
  SelectOptions,
  Toolkit,
} from './types.js';
import { asMajor } from './version.js';

function checkFindOptions(options: FindOptions, keys: readonly string[] = ['major']): void {
  checkOptions(options, keys);
  if (options.major !== undefined) checkOneOf('options.major', options.major, MAJORS);
}

type Location = Omit<FoundLibrary, 'name'>;

function locate(
  name: ComponentName,
  options: FindOptions,
  search = new Search(),
  isLocal = false,
): Location {
  checkFindOptions(options);
  const selection = new Selection(search);
  const location = selection.locate(name, options.major, selection.choose(options.major), isLocal);
  selection.keep();
  return location;
}

function found(name: string, { path, foundVia }: Location): Found {
  return { name, path, foundVia };
}

/** Every toolkit on this machine, whole or not, in search order. It searches afresh each time. */
export function findToolkits(): Toolkit[] {
  const search = new Search();
  return Array.from(findInstallations(search), (each) => toToolkit(each, search));
}

/**
 * The toolkit that this process uses, and why. The first choice that has NVRTC holds for the rest
 * of the process and for the workers that it starts. With the other `major`, the result is the
 * best toolkit of that major, which holds in the same way.
 * @throws {@link CudaNotFoundError} if there is none, or a required component cannot be had.
 * @see docs/finding-cuda.md
 */
export function selectToolkit(options: SelectOptions = {}): SelectedToolkit {
  checkFindOptions(options, ['major', 'require']);
  const { major, require: required = [] } = options;
  checkArray('options.require', required);
  for (const name of required) checkOneOf('each of options.require', name, COMPONENT_NAMES);

  const selection = new Selection();
  const choice = selection.choose(major, required);
  if (choice === undefined) throw selection.miss(major, required);
  for (const name of required) selection.locate(name, asMajor(choice.installation.major), choice);
  selection.keep();
  return selection.describe(choice);
}

/**
 * The `major` of {@link selectToolkit}, which spends most of its time on listing the components.
 * @internal
 */
export function selectedMajor(): Major {
  const selection = new Selection();
  const choice = selection.choose(undefined);
  if (choice === undefined) throw selection.miss(undefined, []);
  selection.keep();
  return asMajor(choice.installation.major);
}

/**
 * A shared library that suits the selected toolkit. The driver's need no toolkit, and nor do cuBLAS,
 * cuDNN and their like. Nothing is loaded: open `dependencies` in order, then `path`.
 * @throws {@link CudaNotFoundError}
 * @see docs/finding-cuda.md#other-libraries
 */
export function findLibrary(name: LibraryName, options: FindLibraryOptions = {}): FoundLibrary {
  checkOneOf('name', name, supportedNames.libraries);
  checkFindOptions(options, ['major', 'scope']);
  const { major, scope = 'global' } = options;
  checkOneOf('options.scope', scope, ['global', 'local']);
  const search = new Search();
  if (isDriverLibrary(name)) {
    const { path, version, foundVia } = requireDriver(search, name);
    return withOpenedChecked(search, { name, path, version, foundVia, dependencies: [] }, false);
  }
  const { path, version, foundVia, dependencies } = locate(
    name,
    { major },
    search,
    scope === 'local',
  );
  const library = { name, path, version, foundVia, dependencies: [...dependencies] };
  return withOpenedChecked(search, library, name !== 'nvvm' && name !== 'nvfatbin');
}

/**
 * A set of headers that suits the selected toolkit. `path` is the folder to pass with `-I`.
 * @throws {@link CudaNotFoundError}
 */
export function findHeaders(name: HeadersName, options: FindOptions = {}): Found {
  checkOneOf('name', name, supportedNames.headers);
  return found(name, locate(`headers:${name}`, options));
}

/**
 * The folder to pass with `-I` for a header of one of NVIDIA's libraries, named as an `#include`
 * names it: `'cublas_v2.h'`. `name` is its set of headers. Any other header gives `undefined`.
 * @throws {@link CudaNotFoundError} if the library is not installed.
 */
export function findInclude(header: string, options: FindOptions = {}): Found | undefined {
  checkText('header', header, /./, "a header's name, as 'cublas_v2.h'");
  checkFindOptions(options);
  const name = supportedNames.headers.find((each) => {
    const { file, includes } = CATALOGUE[`headers:${each}`];
    return header === file || includes?.test(header);
  });
  if (name === undefined) return undefined;
  const headers = findHeaders(name, options);
  // Older programs include `nvtx3/nvToolsExt.h` without its folder.
  const inner = join(headers.path, dirname(CATALOGUE[`headers:${name}`].file));
  const path = [headers.path, inner].find((folder) => existsSync(join(folder, header)));
  return path === undefined ? undefined : { ...headers, path };
}

/**
 * A bitcode library that suits the selected toolkit.
 * @throws {@link CudaNotFoundError}
 */
export function findBitcode(name: BitcodeName, options: FindOptions = {}): Found {
  checkOneOf('name', name, supportedNames.bitcode);
  return found(name, locate(`bitcode:${name}`, options));
}

/**
 * A static library of the selected toolkit.
 * @throws {@link CudaNotFoundError}
 */
export function findStaticLibrary(name: StaticLibraryName, options: FindOptions = {}): Found {
  checkOneOf('name', name, supportedNames.staticLibraries);
  return found(name, locate(`static:${name}`, options));
}

/**
 * A program that suits the selected toolkit.
 * @throws {@link CudaNotFoundError}
 */
export function findBinary(name: BinaryName, options: FindOptions = {}): Found {
  checkOneOf('name', name, supportedNames.binaries);
  return found(name, locate(`binary:${name}`, options));
}

/**
 * The nvcc of the selected toolkit's release, and a host C++ compiler that it accepts. Each call
 * runs the compilers that it tries, which takes some tens of milliseconds.
 * @throws {@link CudaNotFoundError} if either is missing.
 * @see docs/finding-cuda.md#nvcc-and-its-host-compiler
 */
export function findNvcc(options: FindOptions = {}): FoundNvcc {
  checkFindOptions(options);
  const selection = new Selection();
  const choice = selection.choose(options.major);
  if (choice === undefined) throw selection.miss(options.major, ['binary:nvcc']);
  const nvcc = selection.nvcc(choice);
  selection.keep();
  return nvcc;
}
