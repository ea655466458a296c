// Random indices, many out of range, whose arithmetic passes 2^31 and 2^53 and may come back.
import { scalarNames } from '../runner/values.js';
import { literal, wholeEdge } from './edges.js';
import { inputsOf, output } from './frame.js';

function indexOf(random) {
  const input = (dtypes) => random.pick(inputsOf(random.pick(dtypes)));
  const small = () =>
    random.pick(['t', '(t & 3)', 'gpu.threadIdx.x', input('int8 uint8'), `${random.below(4)}`]);
  const large = () =>
    random.pick([
      input('int32 uint32'),
      literal(wholeEdge(random)),
      `${input('int32 uint32 uint16')} * ${random.pick([2 ** 21, 2 ** 22 + 1, 2 ** 29 + 1, 3])}`,
      `${input('int32 uint32')} * ${input('int16 int32')}`,
      `t * ${2 ** 20}`,
      `uint8_in.length * ${input('int8 uint8')}`,
    ]);
  const [a, b] = [large(), large()];
  return random.pick([
    a,
    `${a} + ${small()}`,
    `${a} + ${small()} - ${a}`,
    `${a} + ${small()} + ${b} - ${b} - ${a}`,
    `${small()} - ${a} + ${b} + ${a} - ${b}`,
    `(${a} + ${small()}) % ${random.pick([4, 127, 200])}`,
    `(${a} + ${small()}) * ${small()}`,
    `${small()} / ${small()}`,
    `-${small()}`,
    input('float16 float32 float64 int64 uint64'),
    `${small()} + ${input('float32 float64')}`,
  ]);
}

export function indicesProgram(random) {
  const dtype = random.pick(scalarNames);
  const lines = [
    `${output(dtype)} = ${dtype}_in[${indexOf(random)}];`,
    `const own = gpu.local('${dtype}', 5);`,
    `own[${indexOf(random)}] = ${dtype}_0;`,
    `own[${indexOf(random)}] = ${dtype}_1;`,
    `${output(dtype)} = own[${indexOf(random)}];`,
    `${output(dtype)} = own[t % 5];`,
  ];
  return { text: lines.join('\n') };
}
