import type { CUfunction, CUlaunchAttribute } from '@cuda-ts/bindings/driver';
import { createLauncher } from '@cuda-ts/bindings/support';
import type { Context } from './context.js';
import type { DriverStream } from './driver-stream.js';
import type { Triple } from './properties/readers.js';

/** The words of the native launcher's `handles` and `shape`. */
const [contextAt, streamAt, functionAt] = [0, 1, 2];
const [gridAt, blockAt, sharedMemoryAt] = [0, 3, 6];
const [parameterCountAt, attributeCountAt, packedLengthAt] = [7, 8, 9];

const attributeBytes = 72;

/** All of a launch but its stream, its grid and the values of its arguments. */
export interface LaunchHeader {
  readonly context: Context;
  readonly function: CUfunction;
  readonly block: Triple;
  readonly sharedMemory: number;
  /** Where each argument starts in {@link KernelLauncher.parameters}. */
  readonly offsets: readonly number[];
  /** The length of all the arguments if they lie as the driver has them, and otherwise 0. */
  readonly packedLength: number;
  readonly attributes: readonly CUlaunchAttribute.Init[];
}

/** A value is one number or a struct, whose fields we always give in the order of C's. */
function writeAttribute(data: DataView, start: number, attribute: CUlaunchAttribute.Init): void {
  new Uint8Array(data.buffer, data.byteOffset + start, attributeBytes).fill(0);
  data.setUint32(start, attribute.id ?? 0, true);
  const [member] = Object.values(attribute.value ?? {}) as [
    number | Record<string, number | bigint>,
  ];
  let offset = start + 8;
  for (const [name, field] of Object.entries(typeof member === 'number' ? { member } : member)) {
    if (typeof field === 'bigint') data.setBigUint64(offset, field, true);
    else if (name === 'hitRatio') data.setFloat32(offset, field, true);
    else data.setInt32(offset, field, true);
    offset += typeof field === 'bigint' ? 8 : 4;
  }
}

/** A buffer that native code launches from, in one call and with no conversion of values. */
export class KernelLauncher {
  readonly #native = createLauncher();
  readonly parameters = this.#native.parameters;

  /** It stays for later launches. */
  setHeader(header: LaunchHeader): void {
    const { handles, shape, offsets, attributes } = this.#native;
    handles[contextAt] = header.context.handle;
    handles[functionAt] = header.function;
    for (let axis = 0; axis < 3; axis++) shape[blockAt + axis] = header.block[axis] as number;
    shape[sharedMemoryAt] = header.sharedMemory;
    shape[parameterCountAt] = header.offsets.length;
    shape[attributeCountAt] = header.attributes.length;
    shape[packedLengthAt] = header.packedLength;
    const offsetCount = header.packedLength > 0 ? 0 : header.offsets.length;
    for (let i = 0; i < offsetCount; i++) offsets[i] = header.offsets[i] as number;
    for (let i = 0; i < header.attributes.length; i++) {
      writeAttribute(
        attributes,
        i * attributeBytes,
        header.attributes[i] as CUlaunchAttribute.Init,
      );
    }
  }

  launch(stream: DriverStream, gridX: number, gridY: number, gridZ: number): void {
    const { handles, shape, launch } = this.#native;
    handles[streamAt] = stream.handle;
    shape[gridAt] = gridX;
    shape[gridAt + 1] = gridY;
    shape[gridAt + 2] = gridZ;
    try {
      launch();
    } catch (error) {
      throw stream.context.interpret(error);
    }
  }
}
