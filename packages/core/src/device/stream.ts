import type { Kernel } from '../compiler/kernel.js';
import type { Queue } from '../context/queue.js';
import type { LaunchConfig } from '../execution/config.js';
import { launch } from '../execution/launch.js';
import type { Device } from './device.js';
import { StreamTransfers } from './streams/transfers.js';

/** A queue of GPU work, which runs in order. Make one with {@link Device.createStream}. */
export class Stream extends StreamTransfers {
  readonly #queue: Queue;

  /** @internal */
  constructor(device: Device, queue: Queue) {
    super(device, queue);
    this.#queue = queue;
  }

  /** Queues a kernel, having checked each argument against its signature. */
  launch<Arguments extends readonly unknown[]>(
    kernel: Kernel<Arguments>,
    config: LaunchConfig,
    ...args: NoInfer<Arguments>
  ): void;
  launch(kernel: Kernel, config: LaunchConfig, ...args: unknown[]): void {
    launch(this.#queue, kernel, config, args);
  }
}
