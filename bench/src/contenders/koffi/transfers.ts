import { serve } from '../serve.js';
import { requestSize, transferCases } from '../transfer-cases.js';
import {
  allocate,
  check,
  count,
  cuMemAllocAsync,
  cuMemcpyDtoHAsync,
  cuMemFreeAsync,
  cuStreamSynchronize,
  declare,
  help,
  kernel,
  launch,
  stream,
  version,
  word,
} from './gpu.js';

const sizes = process.argv.slice(4).map((bytes) => Number(bytes) / 4);
const all = allocate(4 * Math.max(...sizes));
const increment = kernel('increment');
const cuMemcpyHtoDAsync = declare('cuMemcpyHtoDAsync_v2', word, 'void*', 'size_t', word);
const buffer = new BigUint64Array(1);

function answer(input: Uint32Array): Uint32Array {
  const output = new Uint32Array(requestSize);
  check(cuMemAllocAsync(buffer, input.byteLength, stream));
  check(cuMemcpyHtoDAsync(buffer[0], input, input.byteLength, stream));
  launch(increment, requestSize / 256, [buffer]);
  // Into ordinary memory, this returns when it is over.
  check(cuMemcpyDtoHAsync(output, buffer[0], input.byteLength, stream));
  check(cuMemFreeAsync(buffer[0], stream));
  return output;
}

const cases = transferCases(
  {
    data: () => all,
    upload(calls, from, to) {
      for (let i = 0; i < calls; i++) {
        check(cuMemcpyHtoDAsync(to, from, from.byteLength, stream));
        check(cuStreamSynchronize(stream));
      }
    },
    download(calls, from, to) {
      for (let i = 0; i < calls; i++) {
        check(cuMemcpyDtoHAsync(to, from, to.byteLength, stream));
        check(cuStreamSynchronize(stream));
      }
    },
    request: (inputs) => inputs.map(answer),
    help,
    count,
  },
  sizes,
);
await serve(cases, version);
