// As ranges.ts, for bigints of up to 128 bits.
import { bigintEdge, literal } from './edges.js';
import { inputsOf, output } from './frame.js';

const bitsOf = (value) => value.toString(2).length;
const same = (a, b) => Math.max(a, b) + 1;

/** Each has a bound on the bits of its result, from those of its operands. */
const operations = [
  ...'+ - & | ^ && ||'.split(' ').map((operator) => [`A ${operator} B`, same]),
  ...['-A', '~A', 'A < B ? A : B', 'A !== B ? A : 1n', 'B ? A / B : A', 'B > 0n ? A % B : A'].map(
    (text) => [text, same],
  ),
  ...['A / (B | 1n)', 'A % (B | 1n)', 'A >> (B & 255n)', 'A >> 64n', '[A, B][t & 1]'].map(
    (text) => [text, same],
  ),
  ...['A * B', 'A * B', 'BigInt(Number(A)) * B'].map((text) => [text, (a, b) => a + b + 1]),
  ['A << (B & 63n)', (a) => a + 63],
  ['A << 64n', (a) => a + 64],
  ['A ** (B & 3n)', (a) => 3 * a],
];

function confined(random, name) {
  const ends = [bigintEdge(random), bigintEdge(random)].sort((a, b) => Number(a - b));
  const [lo, hi] = ends.map(literal);
  const source = random.pick(inputsOf(random.pick('int64 uint64')));
  const bits = Math.max(...ends.map(bitsOf));
  const [text, most = bits] = random.pick([
    [`const ${name} = ${source};`, 64],
    [`const ${name} = ${lo};`],
    [`const ${name} = [${lo}, ${hi}][(t >> ${random.below(6)}) & 1];`],
    [
      `let ${name} = ${source}; if (${name} <= ${lo}) ${name} = ${lo}; if (${hi} < ${name}) ${name} = ${hi};`,
      Math.max(bits, 64),
    ],
    [`let ${name} = ${lo}; for (let i = 0; i < (t & 3) && ${name} < ${hi}; i++) ${name}++;`, 127],
  ]);
  return { name, text, bits: most };
}

export function bigintRangesProgram(random) {
  const values = ['a', 'b', 'c'].map((name) => confined(random, name));
  random.times(2, 5, (i) => {
    const [A, B] = [random.pick(values.slice(-3)), random.pick(values)];
    const [form, bound] = random.pick(
      operations.filter(([text]) => Math.max(A.bits, B.bits) < 126 || text === 'A * B'),
    );
    const [value, bits] = [
      form.replaceAll(/\b[AB]\b/g, (letter) => ({ A, B })[letter].name),
      bound(A.bits, B.bits),
    ];
    const wrapped = `BigInt.${random.pick('asIntN asUintN')}(${random.pick('64 63 62 54 33')}, ${value})`;
    const isKept = bits < 126 && random.chance(0.8);
    values.push({
      name: `v${i}`,
      text: `const v${i} = ${isKept ? value : wrapped};`,
      bits: isKept ? bits : 64,
    });
  });
  const stores = values
    .slice(3)
    .flatMap(({ name }) => [
      `${output(random.pick('int64 uint64'))} = ${name};`,
      `${output(random.pick('float64 float64 float32 int32'))} = Number(${name});`,
    ]);
  return { text: [...values.map(({ text }) => text), ...stores].join('\n') };
}
