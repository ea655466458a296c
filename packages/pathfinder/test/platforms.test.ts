import { describe, expect, it, vi } from 'vitest';
import {
  cacheDirectory,
  findBinary,
  findBitcode,
  findDriver,
  findHeaders,
  findLibrary,
  findStaticLibrary,
  findToolkits,
  selectToolkit,
} from '../src/index.js';
import { system } from '../src/search/system.js';
import { conda, driver, headers, installer, library, nvrtc, wheels13 } from './support/layouts.js';
import { at, link, missOf, pretend, setFolder, useEmptyMachine, write } from './support/machine.js';

useEmptyMachine();

const writeAll = (folder, names) => names.forEach((name) => write(`${folder}/${name}`));

describe('Windows', () => {
  const CUDA = '/Program Files/NVIDIA GPU Computing Toolkit/CUDA';

  function compilers(folder, release) {
    const major = parseInt(release);
    writeAll(folder, [
      `nvrtc64_${major}0_0.dll`,
      `nvrtc64_${major}0_0.alt.dll`,
      `nvrtc-builtins64_${release.replace('.', '')}.dll`,
      `nvJitLink_${major}0_0.dll`,
      `nvfatbin_${major}0_0.dll`,
      `cudart64_${major}.dll`,
      `cublas64_${major}.dll`,
      `cublasLt64_${major}.dll`,
    ]);
  }

  it.each([
    ['12.9', 'x64', 'bin', 'cufft64_11.dll'],
    ['13.0', 'x64', 'bin/x64', 'cufft64_12.dll'],
    ['13.4', 'arm64', 'bin/arm64', 'cufft64_12.dll'],
  ])("reads NVIDIA's installer of %s on %s", (release, arch, bin, cufft) => {
    pretend('win32', arch);
    const root = `${CUDA}/v${release}`;
    const cupti = arch === 'x64' ? 'extras/CUPTI/lib64' : 'extras/CUPTI/lib/arm64';
    compilers(`${root}/${bin}`, release);
    headers(`${root}/include`, release);
    writeAll(root, [
      `${bin}/${cufft}`,
      `nvvm/${bin}/nvvm64_40_0.dll`,
      'nvvm/libdevice/libdevice.10.bc',
      `lib/${arch}/cudadevrt.lib`,
      `${cupti}/cupti64_2025.3.1.dll`,
      'bin/nvcc.exe',
      'bin/compute-sanitizer.bat',
    ]);

    expect(findToolkits()).toMatchObject([
      { root: at(root), version: release, foundVia: 'system' },
    ]);
    expect(findLibrary('nvrtc')).toMatchObject({
      path: at(`${root}/${bin}/nvrtc64_${parseInt(release)}0_0.dll`),
      version: release,
      dependencies: [at(`${root}/${bin}/nvrtc-builtins64_${release.replace('.', '')}.dll`)],
    });
    expect(findLibrary('nvvm').path).toBe(at(`${root}/nvvm/${bin}/nvvm64_40_0.dll`));
    expect(findLibrary('nvfatbin').version).toBe(release);
    expect(findLibrary('cufft').path).toBe(at(`${root}/${bin}/${cufft}`));
    expect(findLibrary('cupti').path).toBe(at(`${root}/${cupti}/cupti64_2025.3.1.dll`));
    expect(findLibrary('cublas').dependencies).toEqual([findLibrary('cublasLt').path]);
    expect(findStaticLibrary('cudadevrt').path).toBe(at(`${root}/lib/${arch}/cudadevrt.lib`));
    expect(findBitcode('device').path).toContain('libdevice.10.bc');
    expect(findBinary('nvcc').path).toBe(at(`${root}/bin/nvcc.exe`));
    expect(findBinary('compute-sanitizer').path).toMatch(/\.bat$/);
  });

  it('takes no x64 library on Arm', () => {
    pretend('win32', 'arm64');
    compilers(`${CUDA}/v12.9/bin`, '12.9');
    expect(missOf(() => findLibrary('nvrtc')).cure).toContain("with NVIDIA's installer");
  });

  it('reads conda, wheels of both majors, PyTorch and the PATH, in order', () => {
    pretend('win32');
    const site = '/venv/Lib/site-packages';
    compilers('/env/Library/bin', '12.8');
    write('/env/Library/include/targets/x64/cuda/std/version');
    compilers(`${site}/nvidia/cu13/bin/x86_64`, '13.0');
    writeAll(`${site}/nvidia/cuda_nvrtc/bin`, ['nvrtc64_120_0.dll', 'nvrtc-builtins64_129.dll']);
    compilers(`${site}/torch/lib`, '12.6');
    compilers('/tools/cuda/bin/x64', '13.1');
    compilers('/Users/me/AppData/Roaming/Python/Python312/site-packages/torch/lib', '12.4');
    setFolder('CONDA_PREFIX', '/env');
    setFolder('VIRTUAL_ENV', '/venv');
    setFolder('PATH', '/tools/cuda/bin/x64');

    expect(findToolkits().map(({ foundVia, version }) => `${foundVia} ${version}`)).toEqual([
      'conda 12.8',
      'pip 13.0',
      'pip 12.9',
      'pip 12.6',
      'PATH 13.1',
      'pip 12.4',
    ]);
    expect(findHeaders('cccl').path).toBe(at('/env/Library/include/targets/x64'));
  });

  it('prefers the toolkit of a loaded library', () => {
    pretend('win32');
    compilers(`${CUDA}/v13.0/bin/x64`, '13.0');
    compilers('/app/bin', '12.9');
    vi.mocked(system.reportedLibraries).mockReturnValue([at('/app/bin/cudart64_12.dll')]);
    expect(findToolkits()[0]).toMatchObject({ root: at('/app'), foundVia: 'already-loaded' });
  });

  it("finds the newest of cuDNN's and Nsight's own installs", () => {
    pretend('win32');
    compilers(`${CUDA}/v12.9/bin`, '12.9');
    for (const version of ['9.8', '9.13']) {
      const root = `/Program Files/NVIDIA/CUDNN/v${version}`;
      writeAll(root, ['bin/12.9/cudnn64_9.dll', 'bin/13.0/cudnn64_9.dll', 'include/12.9/cudnn.h']);
    }
    writeAll('/Program Files/NVIDIA Corporation', [
      'Nsight Systems 2025.3.2/target-windows-x64/nsys.exe',
      'Nsight Compute 2025.2.1/ncu.bat',
    ]);
    expect(findLibrary('cudnn').path).toContain('/v9.13/bin/12.9/cudnn64_9.dll');
    expect(findHeaders('cudnn').path).toContain('/v9.13/include/12.9');
    expect(findBinary('nsys').path).toMatch(/nsys\.exe$/);
    expect(findBinary('ncu').path).toMatch(/ncu\.bat$/);
  });

  it('finds the driver and NVML', () => {
    pretend('win32');
    expect(missOf(() => findLibrary('cuda')).message).toContain('(nvcuda.dll) was not found');
    write('/Windows/System32/nvcuda.dll');
    write('/Program Files/NVIDIA Corporation/NVSMI/nvml.dll');
    expect(findDriver()).toMatchObject({ path: at('/Windows/System32/nvcuda.dll') });
    expect(findLibrary('nvml').foundVia).toBe('system');
  });

  it.each(['cufile', 'nccl'])('says that %s does not exist there', (name) => {
    pretend('win32');
    compilers(`${CUDA}/v12.9/bin`, '12.9');
    expect(missOf(() => findLibrary(name)).cure).toBe('It exists only for Linux.');
  });

  it("reads a worker's variables in any case", () => {
    pretend('win32');
    compilers('/tools/bin', '12.9');
    vi.stubEnv('PATH', undefined);
    setFolder('Path', '/tools/bin');
    expect(findToolkits()).toMatchObject([{ foundVia: 'PATH' }]);
  });

  it('keeps its cache in LOCALAPPDATA', () => {
    pretend('win32');
    vi.stubEnv('CUDA_TS_CACHE_DIR', undefined);
    setFolder('LOCALAPPDATA', '/Users/me/AppData/Local');
    expect(cacheDirectory()).toBe(at('/Users/me/AppData/Local/cuda-ts'));
  });
});

describe('Linux on Arm', () => {
  const elf = (machine) => Buffer.from(`\x7fELF\x02${'\0'.repeat(13)}${machine}\0`, 'latin1');

  it.each(['sbsa-linux', 'aarch64-linux'])('reads targets/%s, and not the x64 one', (target) => {
    pretend('linux', 'arm64');
    for (const each of [target, 'x86_64-linux']) {
      nvrtc(`/usr/local/cuda/targets/${each}/lib`, '13.0');
      headers(`/usr/local/cuda/targets/${each}/include`, '13.0');
    }
    expect(findLibrary('nvrtc').path).toContain(target);
    expect(findHeaders('cudart').path).toContain(target);
  });

  it("reads a Jetson's driver and DLA libraries", () => {
    pretend('linux', 'arm64');
    driver('/usr/lib/aarch64-linux-gnu/nvidia', '1.1');
    write('/usr/lib/aarch64-linux-gnu/nvidia/libnvcudla.so');
    nvrtc('/usr/local/cuda/targets/aarch64-linux/lib', '12.6');
    library('/usr/local/cuda/targets/aarch64-linux/lib/libcudla.so', '1.0.0');
    expect(findDriver()).toMatchObject({ version: undefined, foundVia: 'system' });
    expect(findLibrary('nvcudla').path).toMatch(/libnvcudla\.so$/);
    expect(findLibrary('cudla').version).toBe('1.0.0');
  });

  it.each([
    ['x64', '\xb7', '>'],
    ['arm64', '>', '\xb7'],
  ])('on %s passes over a library for the other CPU', (arch, wrong, right) => {
    pretend('linux', arch);
    write('/wrong/libcuda.so.1', elf(wrong));
    write('/right/libcuda.so.1', elf(right));
    setFolder('LD_LIBRARY_PATH', '/wrong', '/right');
    expect(findDriver()?.path).toBe(at('/right/libcuda.so.1'));
  });

  it('is the only home of cuDLA', () => {
    expect(missOf(() => findLibrary('cudla')).cure).toBe('It exists only for Arm.');
  });
});

it('says that there is no CUDA for macOS', () => {
  pretend('darwin', 'arm64');
  expect(findToolkits()).toEqual([]);
  expect(missOf(selectToolkit).cure).toMatch(/exists for Linux and Windows.*darwin-arm64/);
});

describe('a Python that is not active', () => {
  it.each([
    ['the user', '/home/user/.local/lib/python3.12/site-packages'],
    ["Debian's pip", '/usr/local/lib/python3.12/dist-packages'],
    ["Fedora's pip", '/usr/local/lib64/python3.12/site-packages'],
    ['PYTHONPATH', '/packages'],
    ['a venv on the PATH', '/opt/torch/lib/python3.12/site-packages'],
  ])('gives the wheels of %s', (_, site) => {
    wheels13('/elsewhere');
    link(`${site}/nvidia`, '/elsewhere/lib/python3.12/site-packages/nvidia');
    link('/opt/torch/bin/python3', '/usr/bin/python3.12');
    write('/usr/bin/python3.12');
    setFolder('PATH', '/bin', '/opt/torch/bin');
    setFolder('PYTHONPATH', '/packages');
    expect(selectToolkit()).toMatchObject({ version: '13.0', foundVia: 'pip' });
  });

  it("gives those of pyenv's versions, and a conda environment on the PATH", () => {
    const root = wheels13('/pyenv/versions/3.12.4');
    write('/pyenv/shims/python3');
    setFolder('PATH', '/pyenv/shims');
    expect(findToolkits()).toMatchObject([{ root: at(root) }]);
    conda('/opt/conda', '12.9');
    write('/opt/conda/bin/python');
    setFolder('PATH', '/opt/conda/bin');
    expect(findToolkits()).toMatchObject([{ root: at('/opt/conda'), foundVia: 'conda' }]);
  });

  it('is passed over if the current folder is needed to find it', () => {
    vi.stubEnv('PATH', './node_modules/.bin');
    vi.stubEnv('PYTHONPATH', '.');
    vi.spyOn(process, 'cwd').mockImplementation(() => {
      throw new Error('The current folder was deleted');
    });
    expect(findToolkits()).toEqual([]);
  });

  it('loses to any other toolkit that can compile for the driver', () => {
    wheels13('/usr/local');
    installer('/usr/local/cuda', '12.9', ['headers', 'nvJitLink']);
    expect(selectToolkit().version).toBe('12.9');
    expect(findToolkits().map(({ foundVia }) => foundVia)).toEqual(['system', 'pip']);
  });
});

it("reads a container's driver and runtime, and WSL's driver", () => {
  installer('/usr/local/cuda-12.9', '12.9', ['headers']);
  link('/usr/local/cuda', '/usr/local/cuda-12.9');
  setFolder('LD_LIBRARY_PATH', '/usr/local/nvidia/lib', '/usr/local/nvidia/lib64');
  write('/usr/lib/wsl/lib/libnvidia-ml.so.1');
  driver('/usr/local/nvidia/lib64', '575.57.08');
  expect(findDriver()).toMatchObject({ version: '575.57.08', foundVia: 'LD_LIBRARY_PATH' });
  expect(findLibrary('nvml').path).toBe(at('/usr/lib/wsl/lib/libnvidia-ml.so.1'));
  expect(selectToolkit().reason).toContain('though it lacks headers');
});
