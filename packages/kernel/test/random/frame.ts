// The kernel around random programs. It gives each thread two values of each dtype, such as
// `int32_0` and `int32_1`, and `int32_2` is a parameter. Each store has a row to itself.
import { show } from '../runner/compare.js';
import { scalarNames, storing } from '../runner/values.js';
import { edgeOf } from './edges.js';

const [grid, block] = [2, 32];
export const threads = grid * block;

const signature = scalarNames.flatMap((dtype) => [dtype, `const ${dtype}[]`, `${dtype}[]`]);
const parameters = scalarNames.flatMap((dtype) => [`${dtype}_2`, `${dtype}_in`, `${dtype}_out`]);

export const inputsOf = (dtype) => [0, 1, 0, 1, 2].map((i) => `${dtype}_${i}`);

/** Where a program puts a result. */
export const output = (dtype) => `${dtype}_out[#]`;

function assemble(texts) {
  const owners = Object.fromEntries(scalarNames.map((dtype) => [dtype, []]));
  const numbered = texts.map((text, program) => {
    const own = text.replaceAll(/(\w+)_out\[#\]/g, (_, dtype) => {
      const row = owners[dtype].push(program) - 1;
      return `${dtype}_out[t + ${row * threads}]`;
    });
    return `(() => {\n${own}\n})();`;
  });
  const loads = [...new Set(numbered.join().match(/\b\w*(int\d+|float\d+|bool)_[01]\b/g))].map(
    (name: string) => `const ${name} = ${name.slice(0, -1)}in[t + ${name.at(-1) * threads}];`,
  );
  const lines = ["'use strict';", 'const t = gpu.index;', ...loads, ...numbered];
  // oxlint-disable-next-line typescript/no-implied-eval
  return { body: new Function('gpu', ...parameters, lines.join('\n')), owners, numbered };
}

/** A program is `{ text, reference? }`, each a function's body. */
export function functionOf(programs, options) {
  return { signature, options, ...assemble(programs.map(({ text }) => text)) };
}

export function caseOf(name, programs, options, random) {
  const { owners, numbered, ...translated } = functionOf(programs, options);
  const args = scalarNames.flatMap((dtype) => {
    const marker = storing[dtype](dtype.endsWith('int64') ? 77n : 77);
    return [
      edgeOf(random, dtype),
      Array.from({ length: 2 * threads }, () => edgeOf(random, dtype)),
      Array(Math.max(owners[dtype].length, 1) * threads).fill(marker),
    ];
  });
  const explain = (parameter, index) => {
    const [dtype, t] = [scalarNames[Math.floor(parameter / 3)], index % threads];
    const text = numbered[owners[dtype][Math.floor(index / threads)]];
    const inputs = scalarNames.flatMap((each, i) =>
      [args[3 * i + 1][t], args[3 * i + 1][t + threads], args[3 * i]].map((value, k) => [
        `${each}_${k}`,
        value,
      ]),
    );
    const used = Object.fromEntries(
      inputs.filter(([input]) => new RegExp(`\\b${input}`).test(text)),
    );
    return `That is ${dtype}_out[t + ${index - t}] of\n${text}\nwith ${show({ t, ...used })}`;
  };
  const reference = assemble(programs.map((each) => each.reference ?? each.text)).body;
  return { name, ...translated, reference, args, grid, block, explain };
}
