import { type AbortOptions, checkOptions } from '../../common/checks.js';
import { runAsync, runSync } from '../../common/steps.js';
import { refuseInCapture, unlessCapturing } from '../../context/capturing.js';
import type { BufferSlice } from '../../memory/buffer.js';
import type { DeviceArray } from '../../memory/device-array.js';
import {
  type Imported,
  importArray,
  share,
  type SharedArray,
  type ShareOptions,
  shareOptions,
} from '../../memory/sharing/arrays.js';
import { startSmallDownload, startSmallUpload } from '../../memory/small-transfer.js';
import { refuseIfMapped } from '../../texture/mapped.js';
import { download, upload } from '../../texture/transfer.js';
import type { DType } from '../../views/dtype.js';
import type { DTypeOf, TypedArray, TypedArrays, Unshared } from '../../views/typed-arrays.js';
import type { StridedMemoryView } from '../../views/view.js';
import type { TextureArray } from '../textures/arrays.js';
import { type DeviceData, StreamMemory } from './memory.js';
import { queueOf } from './ordering.js';

/** Memory that JavaScript can read: its own, or a view or buffer that is pinned or managed. */
export type HostData = TypedArray | StridedMemoryView | BufferSlice;

/** The array that uploading `Source` makes, if need be converted to `To`. */
export type Uploaded<Source extends HostData, To extends DType = never> = DeviceArray<
  [To] extends [never]
    ? Source extends TypedArray
      ? DTypeOf<Source>
      : Source extends StridedMemoryView<infer D>
        ? D
        : 'uint8'
    : To
>;

/** What downloading `Source` gives: a typed array, or a host view if its dtype has none. */
export type Downloaded<Source extends DeviceData | TextureArray> =
  Source extends TextureArray<infer Texel>
    ? Downloaded<StridedMemoryView<Texel>>
    : Source extends StridedMemoryView<infer D>
      ? D extends keyof TypedArrays
        ? Unshared<TypedArrays[D]>
        : StridedMemoryView<D>
      : Unshared<Uint8Array>;

/** Where a transfer goes. */
export interface TransferOptions<Into> {
  /** Existing memory of the same type and shape, which is then the result. */
  readonly into?: Into | undefined;
}

/** `Into` if a transfer was given one, and otherwise what it makes. */
export type TransferResult<Into, Made> = [Into] extends [never] ? Made : Into;

function closeArray(made: unknown): void {
  (made as DeviceArray).close();
}

/** The part of a {@link Stream} that moves data to and from the host, and to other processes. */
export abstract class StreamTransfers extends StreamMemory {
  /**
   * Copies host data to the device, after the work queued so far. Leave `source` alone until the
   * promise settles; from then on any stream can use the result. `dtype` converts each value, and
   * refuses one that it cannot hold.
   */
  upload<
    Source extends HostData,
    Into extends DeviceData | TextureArray = never,
    const D extends DType = never,
  >(
    source: Source,
    options: TransferOptions<Into> & { readonly dtype?: D | undefined } & AbortOptions = {},
  ): Promise<NoInfer<TransferResult<Into, Uploaded<Source, D>>>> {
    refuseInCapture('upload');
    try {
      checkOptions('upload', options, ['into', 'dtype', 'signal']);
      const { into, dtype, signal } = options;
      const queue = queueOf(this);
      signal?.throwIfAborted();
      queue.refuseIfCaptured();
      const small = dtype === undefined ? startSmallUpload(queue, source, into) : undefined;
      if (small) return small.done(signal) as never;
      const drop = into === undefined ? closeArray : undefined;
      return runAsync(upload(queue, source, { into, dtype }, false), signal, drop) as never;
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  /** The blocking twin of {@link upload}. */
  uploadSync<
    Source extends HostData,
    Into extends DeviceData | TextureArray = never,
    const D extends DType = never,
  >(
    source: Source,
    options: TransferOptions<Into> & { readonly dtype?: D | undefined } = {},
  ): NoInfer<TransferResult<Into, Uploaded<Source, D>>> {
    refuseInCapture('uploadSync');
    checkOptions('uploadSync', options, ['into', 'dtype']);
    const { into, dtype } = options;
    const queue = queueOf(this);
    const small = dtype === undefined ? startSmallUpload(queue, source, into) : undefined;
    return (small ? small.sync() : runSync(upload(queue, source, { into, dtype }, true))) as never;
  }

  /**
   * Copies device data to the host, as the work queued so far leaves it. It is safe to close
   * `source`, or to queue work that overwrites it, straight after the call.
   */
  download<Source extends DeviceData | TextureArray, Into extends HostData = never>(
    source: Source,
    options: TransferOptions<Into> & AbortOptions = {},
  ): Promise<NoInfer<TransferResult<Into, Downloaded<Source>>>> {
    refuseInCapture('download');
    try {
      checkOptions('download', options, ['into', 'signal']);
      const { into, signal } = options;
      const queue = queueOf(this);
      signal?.throwIfAborted();
      queue.refuseIfCaptured();
      const small = startSmallDownload(queue, source, into);
      if (small) return small.done(signal) as never;
      return runAsync(download(queue, source, into, false), signal) as never;
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  /** The blocking twin of {@link download}. */
  downloadSync<Source extends DeviceData | TextureArray, Into extends HostData = never>(
    source: Source,
    options: TransferOptions<Into> = {},
  ): NoInfer<TransferResult<Into, Downloaded<Source>>> {
    refuseInCapture('downloadSync');
    checkOptions('downloadSync', options, ['into']);
    const { into } = options;
    const queue = queueOf(this);
    const small = startSmallDownload(queue, source, into);
    return (small ? small.sync() : runSync(download(queue, source, into, true))) as never;
  }

  /**
   * Waits for the work queued so far, and gives plain JSON with which another thread or process
   * can {@link import} the same memory. Keep `memory` open until it has.
   */
  share<Source extends DeviceData>(
    memory: Source,
    options: ShareOptions & AbortOptions = {},
  ): Promise<SharedArray<Source extends StridedMemoryView<infer D> ? D : null>> {
    return unlessCapturing('share', async () => {
      checkOptions('share', options, [...shareOptions, 'signal']);
      refuseIfMapped(memory);
      return runAsync(share(queueOf(this), memory, options), options.signal);
    });
  }

  /** The blocking twin of {@link share}. */
  shareSync<Source extends DeviceData>(
    memory: Source,
    options: ShareOptions = {},
  ): SharedArray<Source extends StridedMemoryView<infer D> ? D : null> {
    refuseInCapture('shareSync');
    checkOptions('shareSync', options, shareOptions);
    refuseIfMapped(memory);
    return runSync(share(queueOf(this), memory, options));
  }

  /** Maps what was shared, without a copy. The memory lasts until every side has closed it. */
  import<D extends DType | null = DType>(shared: SharedArray<D>): Imported<D> {
    return importArray(queueOf(this), shared) as Imported<D>;
  }
}
