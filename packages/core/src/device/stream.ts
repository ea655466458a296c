import { type AbortOptions, checkOptions } from '../common/checks.js';
import type { Kernel } from '../compiler/kernel.js';
import { unlessCapturing } from '../context/capturing.js';
import type { Queue } from '../context/queue.js';
import { callAfterWork, type HostFunction, queueHostFunction } from '../execution/callbacks.js';
import type { LaunchConfig } from '../execution/config.js';
import { launch } from '../execution/launch.js';
import type { Device } from './device.js';
import type { Recorder } from './graphs/builder.js';
import { capture, type GraphDefinition } from './graphs/definition.js';
import { StreamTransfers } from './streams/transfers.js';

/**
 * A queue of GPU work, which runs in order. Make one with {@link Device.createStream}.
 * @example
 * ```ts
 * const stream = Device.get().createStream();
 * const x = await stream.upload(new Float32Array([1, 2, 3]));
 * stream.launch(code.getKernel('twice'), { grid: 1, block: 3 }, x);
 * console.log(await stream.download(x)); // Float32Array [2, 4, 6]
 * ```
 * @see docs/kernels.md
 * @see docs/views.md
 * @see docs/async.md
 */
export class Stream extends StreamTransfers {
  readonly #queue: Queue;

  /** @internal */
  constructor(device: Device, queue: Queue) {
    super(device, queue);
    this.#queue = queue;
  }

  /**
   * Queues a kernel, having checked each argument against its signature. It returns before the
   * kernel runs, but blocks to load code that {@link ObjectCode.load} has not.
   * @throws `TypeError` or `RangeError` if an argument or `config` does not fit. Nothing is queued.
   * @see docs/kernels.md#what-a-parameter-takes
   */
  launch<Arguments extends readonly unknown[]>(
    kernel: Kernel<Arguments>,
    config: LaunchConfig,
    ...args: NoInfer<Arguments>
  ): void;
  launch(kernel: Kernel, config: LaunchConfig, ...args: unknown[]): void {
    launch(this.#queue, kernel, config, args);
  }

  /**
   * Calls `callback` on the event loop once the work queued so far is over, after those queued
   * before it. The stream does not wait for it. The promise gives its result, or a kernel's fault.
   */
  callback<T>(callback: () => T, options?: AbortOptions): Promise<Awaited<T>>;
  /** Queues a call of a C function, for which the stream does wait. */
  callback(callback: HostFunction): void;
  callback(callback: unknown, options: AbortOptions = {}): Promise<unknown> | void {
    const queue = this.#queue;
    if (typeof callback !== 'function') {
      checkOptions('callback', options, []);
      return queueHostFunction(queue, callback);
    }
    return unlessCapturing('stream.callback', async () => {
      checkOptions('callback', options, ['signal']);
      const { signal } = options;
      signal?.throwIfAborted();
      queue.checkUsable();
      return callAfterWork(queue, callback as () => unknown, signal);
    });
  }

  /**
   * Records a graph from the work that `record` gives to its builder, and runs none of it. The
   * stream itself takes no work meanwhile, and is as it was afterwards, even if `record` throws.
   */
  capture(record: Recorder): GraphDefinition {
    return capture(this.device, this.#queue, record);
  }
}
