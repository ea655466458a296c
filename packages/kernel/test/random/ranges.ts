// Random programs for the range analysis: short chains of operations on values that conditions have
// confined to intervals, whose ends the values do reach.
import { literal, wholeEdge } from './edges.js';
import { inputsOf, output } from './frame.js';

const operations = [
  ...'+ - * % + - * % & | ^ << >> >>> && ||'.split(' ').map((operator) => `A ${operator} B`),
  ...'min max imul'.split(' ').map((name) => `Math.${name}(A, B)`),
  ...'floor ceil trunc'.split(' ').map((name) => `Math.${name}(A / B)`),
  ...'abs sign clz32 round'.split(' ').map((name) => `Math.${name}(A)`),
  '-A',
  '~A',
  'A | 0',
  'A >>> 0',
  '(A / B) | 0',
  'A < B ? A : B',
  'A >= B ? A : -B',

  'A === B ? A : 1',
  'A !== B ? A : 1',
  '!(A > B) ? A : B',
  'Number(BigInt(A | 0) * BigInt(B | 0))',
];

function confined(random, name) {
  const [lo, hi] = [wholeEdge(random), wholeEdge(random)].sort((a, b) => a - b).map(literal);
  const input = random.pick(inputsOf(random.pick('int8 uint8 int16 uint16 int32 uint32')));
  const source = random.pick([
    input,
    `${input} * ${literal(wholeEdge(random))}`,
    'Math.floor(float64_0)',
    'Math.ceil(float32_1)',
  ]);
  return random.pick([
    `const ${name} = ${source};`,
    `const ${name} = ${lo};`,
    `const ${name} = [${lo}, ${hi}][(t >> ${random.below(6)}) & 1];`,
    `const ${name} = Math.min(Math.max(${source}, ${lo}), ${hi});`,
    `let ${name} = ${source}; if (!(${name} > ${lo})) ${name} = ${lo}; if (${name} >= ${hi}) ${name} = ${hi};`,
    `let ${name} = ${source}; if (${name} < ${lo}) ${name} = ${lo}; else if (${hi} < ${name}) ${name} = ${hi};`,
    `let ${name} = ${lo}; for (let i = 0; i < (t & 3); i++) ${name} = ${operation(random, [name, name, input, hi])};`,
  ]);
}

/** Near zero, where signs matter. Between them, the threads have every pair of values. */
function small(random, name, position) {
  const count = 1 + random.below(4);
  const value = `((t >> ${2 * position}) & 3) % ${count} - ${random.below(count + 2) - 1}`;
  return `const ${name} = ${random.chance(0.3) ? `-(${value})` : value};`;
}

function operation(random, names) {
  const operands = { A: random.pick(names.slice(-3)), B: random.pick(names) };
  return random.pick(operations).replaceAll(/\b[AB]\b/g, (letter) => operands[letter]);
}

export function rangesProgram(random) {
  const names = ['a', 'b', 'c'];
  const declare = random.pick([confined, confined, small]);
  const lines = names.map((name, i) => declare(random, name, i));
  random.times(2, 5, (i) => {
    lines.push(`const v${i} = ${operation(random, names)};`);
    names.push(`v${i}`);
  });
  for (const name of names.slice(3)) {
    // Some of these cannot tell -0 from 0, which then allows an integer type.
    const [dtype, value] = random.pick([
      ['float64', name],
      ['float64', `${name} + 0`],
      ['float64', `${name} + 0`],
      ['float64', `1 / ${name}`],
      ['float64', `1 / ${name} > 0`],
      ['float32', name],
      ['int32', name],
    ]);
    lines.push(`${output(dtype)} = ${value};`);
  }
  return { text: lines.join('\n') };
}
