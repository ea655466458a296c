// Joins files of kernels/ with the definitions for one call, and compiles them once for each kind of GPU.
import { type Device, type Kernel, type ObjectCode, Program } from '@cuda-ts/core';
import { notSupported } from '@cuda-ts/core/arguments';
import { kernelFolder, readKernelFile } from '../kernel-files.js';

export interface ModuleSource {
  readonly files: readonly string[];
  /** By kernel, a file that is compiled by itself, and only once that kernel is needed. */
  readonly ownFiles?: Readonly<Record<string, string>>;
  readonly usesCub?: boolean;
  /** Each becomes a `constexpr int`. */
  readonly constants?: Readonly<Record<string, number>>;
  readonly definitions: string;
}

/** NVRTC gained precompiled headers in 12.8, and an older CUB includes headers of the host. */
function explained(error: unknown): unknown {
  if ((error as { code?: unknown }).code !== 'ERR_UNSUPPORTED_OPTION') return error;
  const message =
    'Scans, sorts, selections and offsets need CUDA 12.8 or later. Run "npx cuda-ts install"';
  return notSupported(message, error);
}

export const halfHeaders = '#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n';

type Kernels = Record<string, Kernel | undefined>;

/** What has been compiled for one architecture. A key is one of `ownFiles`, or empty if there are none. */
interface Build {
  readonly kernels: Kernels;
  readonly compiled: Map<string, ObjectCode>;
  readonly compiling: Map<string, Promise<void>>;
}

export class Module {
  readonly #source: ModuleSource;
  readonly #builds = new Map<string, Build>();
  /** Those of the device that asked last. */
  #device: Device | undefined;
  #kernels: Kernels = {};

  constructor(source: ModuleSource) {
    this.#source = source;
  }

  /** It blocks to compile, unless {@link prepare} has. */
  kernel(device: Device, name: string): Kernel {
    if (device !== this.#device)
      [this.#device, this.#kernels] = [device, this.#buildFor(device.arch).kernels];
    return this.#kernels[name] ?? this.#compileSync(device.arch, name);
  }

  /** Compiles and loads every kernel, so that no later layout has to wait. */
  async prepare(device: Device): Promise<void> {
    const { arch } = device;
    const { compiled, compiling } = this.#buildFor(arch);
    const prepareOne = async (file: string): Promise<void> => {
      if (!compiled.has(file)) {
        if (!compiling.has(file))
          compiling.set(
            file,
            this.#compile(arch, file).finally(() => compiling.delete(file)),
          );
        await compiling.get(file);
      }
      await compiled.get(file)?.load(device);
    };
    await Promise.all(Object.values(this.#source.ownFiles ?? ['']).map(prepareOne));
  }

  #buildFor(arch: string): Build {
    const build = this.#builds.get(arch) ?? {
      kernels: {},
      compiled: new Map(),
      compiling: new Map(),
    };
    this.#builds.set(arch, build);
    return build;
  }

  #compileSync(arch: string, name: string): Kernel {
    const file = this.#source.ownFiles?.[name] ?? '';
    try {
      this.#keep(arch, file, this.#program(arch, file).compileSync());
    } catch (error) {
      throw explained(error);
    }
    return this.#buildFor(arch).kernels[name] as Kernel;
  }

  async #compile(arch: string, file: string): Promise<void> {
    try {
      this.#keep(arch, file, await this.#program(arch, file).compile());
    } catch (error) {
      throw explained(error);
    }
  }

  #keep(arch: string, file: string, code: ObjectCode): void {
    const { kernels, compiled } = this.#buildFor(arch);
    // A blocking call may have overtaken a `prepare`.
    if (compiled.has(file)) return code.close();
    compiled.set(file, code);
    for (const name of code.kernelNames) kernels[name] = code.getKernel(name);
  }

  #program(arch: string, ownFile: string): Program {
    // The kernels' blocks wait for one another, and take their layouts as grid constants.
    if (/^sm_[56]\d$/.test(arch))
      throw notSupported(`The algorithms need a GPU of sm_70 or later, but this is ${arch}`);
    const { usesCub = false, constants = {}, definitions } = this.#source;
    const files = [...this.#source.files, ...(ownFile ? [ownFile] : [])];
    const source = [
      `#include "${usesCub ? 'blocks' : 'common'}.cuh"`,
      '#pragma nv_hdrstop',
      /__half|__nv_bfloat16/.test(definitions) ? halfHeaders : '',
      ...Object.entries(constants).map(([name, value]) => `constexpr int ${name} = ${value};`),
      definitions,
      ...files.map((file) => `#include "${file}"`),
    ].join('\n');
    return new Program(source, {
      name: 'compute.cu',
      arch,
      backend: 'nvrtc',
      includePath: kernelFolder,
      // Core finds the kernels in this text, and so needs no second compile.
      headers: Object.fromEntries(files.map((file) => [file, readKernelFile(file)])),
      // NVRTC 13.0 and older would take a generic lambda for host code.
      deviceAsDefaultExecutionSpace: true,
      deviceInt128: true,
      describeStructs: false,
      // Only CUB takes long enough to parse.
      ...(usesCub && { pch: true, pchMessages: false }),
    });
  }
}
