/** What a component's version must be, beside the toolkit's, for the two to work together. */
export type Compatibility = 'same-major' | 'not-older' | 'same-release';

/** Where one part of a toolkit lies, in every layout. */
export interface Component {
  /** A library's name without its version (`libnvrtc.so`), or any other file's exact name. */
  readonly file: string;
  /** Folders under the root, best first. */
  readonly folders: readonly string[];
  /** Its folder under `site-packages/nvidia` in CUDA 12's wheels, which names the wheel too. */
  readonly wheel: string;
  readonly compatibility: Compatibility;
  /** The number in the file's name is not CUDA's version, and may be absent. */
  readonly ownNumbering?: true;
  /** A library of the same release that this one opens by bare name. */
  readonly companion?: string;
  /** The conda-forge package that has it, where `installToolkit` does not bring it. */
  readonly extraPackage?: string;
}

const TARGET = 'targets/x86_64-linux';
const DEBIAN = 'lib/nvidia-cuda-toolkit';
const LIB = [`${TARGET}/lib`, 'lib/x86_64-linux-gnu', 'lib64', 'lib', '.'];
const INCLUDE = [`${TARGET}/include`, 'include'];

const library = (file: string, wheel: string, compatibility: Compatibility): Component => ({
  file,
  folders: LIB,
  wheel,
  compatibility,
});

const exact = (file: string, wheel: string, folders: readonly string[]): Component => ({
  file,
  folders,
  wheel,
  compatibility: 'same-release',
});

const binary = (file: string, extraPackage: string): Component => ({
  ...exact(file, 'cuda_nvcc', ['bin', `${DEBIAN}/bin`]),
  extraPackage,
});

/** The shared libraries of a toolkit. */
export type ToolkitLibraryName = 'nvrtc' | 'nvJitLink' | 'nvvm' | 'nvfatbin' | 'cudart' | 'cufile';
/** The libraries that come with the NVIDIA driver, and so need no toolkit. */
export type DriverLibraryName = 'cuda' | 'nvml';
/** What {@link findLibrary} finds. */
export type LibraryName = DriverLibraryName | ToolkitLibraryName;
/** What {@link findHeaders} finds. `'cudart'` includes `cuda.h` and `cuda_fp16.h`. */
export type HeadersName = 'cudart' | 'cccl' | 'crt' | 'nvrtc' | 'nvjitlink' | 'nvvm';
/** What {@link findBitcode} finds: libdevice. */
export type BitcodeName = 'device';
/** What {@link findStaticLibrary} finds. */
export type StaticLibraryName = 'cudadevrt';
/** What {@link findBinary} finds. */
export type BinaryName = 'nvcc' | 'ptxas' | 'nvlink' | 'fatbinary' | 'cuobjdump' | 'nvdisasm';

/** One part of a toolkit. Libraries go by their name, and the rest by kind and name. */
export type ComponentName =
  | ToolkitLibraryName
  | `headers:${HeadersName}`
  | `bitcode:${BitcodeName}`
  | `static:${StaticLibraryName}`
  | `binary:${BinaryName}`;

export const CATALOGUE: Readonly<Record<ComponentName, Component>> = {
  nvrtc: {
    ...library('libnvrtc.so', 'cuda_nvrtc', 'same-release'),
    companion: 'libnvrtc-builtins.so',
  },
  nvJitLink: library('libnvJitLink.so', 'nvjitlink', 'not-older'),
  nvvm: { ...exact('libnvvm.so', 'cuda_nvcc', ['nvvm/lib64', ...LIB]), ownNumbering: true },
  nvfatbin: library('libnvfatbin.so', 'nvfatbin', 'not-older'),
  cudart: library('libcudart.so', 'cuda_runtime', 'same-major'),
  cufile: { ...library('libcufile.so', 'cufile', 'same-major'), ownNumbering: true },

  'headers:cudart': exact('cuda_runtime.h', 'cuda_runtime', INCLUDE),
  'headers:cccl': exact('cuda/std/type_traits', 'cuda_cccl', [
    ...INCLUDE.map((folder) => `${folder}/cccl`),
    ...INCLUDE,
  ]),
  'headers:crt': exact('crt/host_defines.h', 'cuda_nvcc', INCLUDE),
  'headers:nvrtc': exact('nvrtc.h', 'cuda_nvrtc', INCLUDE),
  'headers:nvjitlink': exact('nvJitLink.h', 'nvjitlink', INCLUDE),
  'headers:nvvm': exact('nvvm.h', 'cuda_nvcc', ['nvvm/include', ...INCLUDE]),

  'bitcode:device': exact('libdevice.10.bc', 'cuda_nvcc', [
    'nvvm/libdevice',
    `${DEBIAN}/libdevice`,
  ]),
  'static:cudadevrt': exact('libcudadevrt.a', 'cuda_runtime', LIB),

  'binary:nvcc': binary('nvcc', 'cuda-nvcc'),
  'binary:ptxas': binary('ptxas', 'cuda-nvcc-tools'),
  'binary:nvlink': binary('nvlink', 'cuda-nvcc-tools'),
  'binary:fatbinary': binary('fatbinary', 'cuda-nvcc-tools'),
  'binary:cuobjdump': binary('cuobjdump', 'cuda-cuobjdump'),
  'binary:nvdisasm': binary('nvdisasm', 'cuda-nvdisasm'),
};

const isComponentName = (name: string): name is ComponentName => Object.hasOwn(CATALOGUE, name);

export const isLibrary = (name: ComponentName): name is ToolkitLibraryName => !name.includes(':');

export const COMPONENT_NAMES = Object.keys(CATALOGUE).filter(isComponentName);
export const LIBRARY_NAMES = COMPONENT_NAMES.filter(isLibrary);

/** The names that follow `kind:` in the catalogue. */
export function namesOfKind(kind: string): string[] {
  return COMPONENT_NAMES.filter((name) => name.startsWith(`${kind}:`)).map((name) =>
    name.slice(kind.length + 1),
  );
}

/** The folders under a root that may hold a component, CUDA 12's wheel layout last. */
export function foldersOf({ folders, wheel }: Component): readonly string[] {
  return [...folders, ...folders.map((sub) => `${wheel}/${sub}`)];
}
