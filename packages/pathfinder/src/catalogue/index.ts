import { ADD_ONS } from './add-ons.js';
import type { Component, Kind, LibraryNaming } from './component.js';
import { MATH } from './math.js';
import type {
  BinaryName,
  BitcodeName,
  ComponentName,
  DriverLibraryName,
  HeadersName,
  LibraryName,
  StaticLibraryName,
} from './names.js';
import { TOOLKIT } from './toolkit.js';
import { TOOLS } from './tools.js';

export const CATALOGUE: Readonly<Record<ComponentName, Component>> = {
  ...TOOLKIT,
  ...MATH,
  ...ADD_ONS,
  ...TOOLS,
};

interface DriverNaming extends LibraryNaming {
  /** The name that the loader is asked for, on Linux and on Windows. */
  readonly soname: string;
  readonly windowsFile: string;
}

function ofDriver(name: string, number: string, windowsName: string): DriverNaming {
  const [file, windowsFile] = [`lib${name}.so`, `${windowsName}.dll`];
  return {
    file,
    soname: file + number,
    windowsFile,
    dll: new RegExp(`^${windowsName}\\.dll$`, 'i'),
  };
}

export const DRIVER: Readonly<Record<DriverLibraryName, DriverNaming>> = {
  cuda: ofDriver('cuda', '.1', 'nvcuda'),
  nvml: ofDriver('nvidia-ml', '.1', 'nvml'),
  nvcudla: ofDriver('nvcudla', '', 'nvcudla'),
};

/** A part that carries the toolkit's release. Any other component is an extra. */
export type PartName = keyof typeof TOOLKIT;

export const COMPONENT_NAMES = Object.keys(CATALOGUE) as readonly ComponentName[];
export const PART_NAMES = Object.keys(TOOLKIT) as readonly PartName[];

export const isPart = (name: ComponentName): name is PartName => Object.hasOwn(TOOLKIT, name);
export const isDriverLibrary = (name: string): name is DriverLibraryName =>
  Object.hasOwn(DRIVER, name);

export const PART_LIBRARIES = Object.values(TOOLKIT).filter(({ kind }) => kind === 'library');

function namesOf<Name>(kind: Kind, others: readonly string[] = []): readonly Name[] {
  const names = COMPONENT_NAMES.filter((name) => CATALOGUE[name].kind === kind);
  return Object.freeze([...others, ...names.map((name) => name.replace(/.*:/, ''))] as Name[]);
}

/** The names that each of the functions that find takes. */
export const supportedNames: {
  /** For {@link findLibrary}. */
  readonly libraries: readonly LibraryName[];
  /** For {@link findHeaders}. */
  readonly headers: readonly HeadersName[];
  /** For {@link findBitcode}. */
  readonly bitcode: readonly BitcodeName[];
  /** For {@link findStaticLibrary}. */
  readonly staticLibraries: readonly StaticLibraryName[];
  /** For {@link findBinary}. */
  readonly binaries: readonly BinaryName[];
} = Object.freeze({
  libraries: namesOf<LibraryName>('library', Object.keys(DRIVER)),
  headers: namesOf<HeadersName>('headers'),
  bitcode: namesOf<BitcodeName>('bitcode'),
  staticLibraries: namesOf<StaticLibraryName>('static'),
  binaries: namesOf<BinaryName>('binary'),
});
