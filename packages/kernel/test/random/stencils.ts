// Random runs of neighbouring accesses, whose checks are merged. Only a few threads are out of range.
import { output } from './frame.js';

export function stencilsProgram(random) {
  const names = ['i'];
  const offset = () =>
    random.pick(['', '', ' + 1', ' - 1', ' + 2', ' - 3', ' + 64', ' + 66', ' * 2', ' - -1']);
  const index = () =>
    random.chance(0.1)
      ? random.pick(['0', '127', '128', '130 - t'])
      : random.pick(names) + offset();
  const element = () =>
    random.pick([
      `int32_in[${index()}]`,
      `float32_in[${index()}]`,
      `own[${index()}]`,
      `grid[t & 1][${index()}]`,
    ]);
  const value = () =>
    random.oneOf(
      [4, () => random.times(1, 3, element).join(' + ')],
      [1, () => `${random.pick(names)} > 2 ? ${element()} : ${element()}`],
      [1, () => `${element()} || ${element()}`],
      [1, () => `((k) => int16_in[k - 1] + int16_in[k + 1])(${index()})`],
    );
  const statement = () =>
    random.oneOf(
      [5, () => `${output('float64')} = ${value()};`],
      [
        2,
        () =>
          `${random.pick(['own', 'grid[0]', 'grid[1]'])}[${index()}] ${random.pick('= +=')} ${value()};`,
      ],
      [1, () => `i ${random.pick('+= -=')} ${random.pick('1 2 30')};`],
      [1, () => `i = uint8_in[${index()}] & 63;`],
      [3, (from = index()) => `const j${names.push(`j${names.length}`) - 1} = ${from};`],
      [
        1,
        () => `for (let k = 0, sum = 0; k < 3; k++, sum += ${value()}) ${output('float64')} = sum;`,
      ],
    );
  const lines = [
    "const own = gpu.local('int32', 66), grid = gpu.local('float32', [2, 64]);",
    `let i = ${random.pick(['t', 'gpu.threadIdx.x', 'int8_0', 'int32_0', 'uint32_0', 't * 2'])};`,
    ...random.times(3, 7, statement),
    `${output('float64')} = own[t] + grid[t & 1][t];`,
  ];
  return { text: lines.join('\n') };
}
