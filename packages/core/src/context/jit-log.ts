import { CUjit_option as Option } from '@cuda-ts/bindings/driver';

const bufferSize = 64 * 1024;

/** Options for the driver's compiler, with the buffers that it writes its logs to. */
export class JitLog {
  readonly options: Option[];
  readonly values: (number | Uint8Array)[];
  readonly #buffers = [Buffer.alloc(bufferSize), Buffer.alloc(bufferSize)] as const;

  constructor(others: readonly (readonly [Option, number])[] = []) {
    const all = [
      [Option.CU_JIT_ERROR_LOG_BUFFER, this.#buffers[0]],
      [Option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, bufferSize],
      [Option.CU_JIT_INFO_LOG_BUFFER, this.#buffers[1]],
      [Option.CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, bufferSize],
      ...others,
    ] as const;
    this.options = all.map(([option]) => option);
    this.values = all.map(([, value]) => value);
  }

  /** Errors first. */
  get text(): string {
    const time = this.values[this.options.indexOf(Option.CU_JIT_WALL_TIME)];
    return [
      ...this.#buffers.map((buffer) => buffer.toString().split('\0', 1)[0]?.trimEnd()),
      typeof time === 'number' && `info    : wall time ${time.toFixed(3)} ms`,
    ]
      .flatMap((part) => (part ? `${part}\n` : []))
      .join('');
  }
}
