// Random programs for precision: 'float32', each with a twin that spells out where it rounds.
import { literal, numberEdge, wholeEdge } from './edges.js';
import { inputsOf, output } from './frame.js';

const rounded = (text) => `Math.fround(${text})`;

/** `form` gives the text from those of the operands. */
function exact(isWhole, form, ...operands) {
  const [text, reference] = ['text', 'reference'].map((key) =>
    form(...operands.map((each) => each[key])),
  );
  return { text, reference, isWhole };
}

function rounding(form, ...operands) {
  const reference = rounded(form(...operands.map((each) => rounded(each.reference))));
  return { ...exact(false, form, ...operands), reference };
}

const allWhole = (...operands) => operands.every(({ isWhole }) => isWhole);
const named = (name, isWhole) => exact(isWhole, () => name);

function constant(random) {
  const [a, b] = [random.pick([wholeEdge, numberEdge])(random), numberEdge(random)];
  const [text, value] = random.chance(0.8)
    ? [literal(a), a]
    : [`(${literal(a)} * ${literal(b)})`, a * b];
  const isWhole = Number.isSafeInteger(value);
  return { text, reference: isWhole ? text : rounded(text), isWhole };
}

/** It is never a constant, and so none of its operations is folded. */
function expression(random, names, depth) {
  if (depth <= 0) {
    if (names.length > 0 && random.chance(0.5)) return random.pick(names);
    const dtype = random.pick('int8 uint16 int32 uint32 float16 bfloat16 float32 float32 float64');
    return named(random.pick(inputsOf(dtype)), dtype.includes('int'));
  }
  const part = () => expression(random, names, depth - 1 - random.below(2));
  const [a, b] = random.pick([
    () => [part(), part()],
    () => [part(), constant(random)],
    () => [constant(random), part()],
  ])();
  const infix =
    (operators, operator = random.pick(operators)) =>
    (x, y) =>
      `(${x} ${operator} ${y})`;
  const math =
    (functions, name = random.pick(functions)) =>
    (...args) =>
      `Math.${name}(${args.join(', ')})`;
  // A division of whole values is exact where it is at once made an integer.
  const integer = (form, ...operands) =>
    exact(
      true,
      form,
      ...operands.map((each) => ({ ...each, reference: each.quotient ?? each.reference })),
    );
  const quotient = () => ({
    ...rounding(infix('/'), a, b),
    quotient: allWhole(a, b) ? exact(false, infix('/'), a, b).reference : undefined,
  });
  const one = part();
  return random.oneOf(
    [
      8,
      (form = infix('+ + - - * * %')) =>
        allWhole(a, b) ? exact(true, form, a, b) : rounding(form, a, b),
    ],
    [2, quotient],
    [1, () => rounding(math('sqrt fround'), one)],
    [0.5, () => rounding((x) => `(${x} ** 2)`, one)],
    [2, () => integer(math('floor ceil trunc'), random.pick([one, quotient()]))],
    [1, () => exact(true, math('round sign'), one)],
    [1, (form = infix('| & ^ >> >>>')) => integer(form, random.pick([one, quotient()]), part())],
    [1, () => exact(one.isWhole, random.pick([math('abs'), (x) => `(-${x})`]), one)],
    [1, () => exact(allWhole(a, b), math('min max'), a, b)],
    [
      1,
      (compare = infix('< >= === !==')) =>
        ((other) =>
          exact(
            allWhole(one, other),
            (w, x, y, z) => `(${compare(w, x)} ? ${y} : ${z})`,
            a,
            b,
            one,
            other,
          ))(part()),
    ],
  );
}

export function singlePrecisionProgram(random) {
  const names = [];
  const value = () => expression(random, names, 1 + random.below(3));
  const lines = random.times(2, 4, (i) => {
    const [name, a, b] = [`v${i}`, value(), value()];
    const line = random.oneOf(
      [3, () => exact(a.isWhole, (x) => `const ${name} = ${x};`, a)],
      [
        1,
        () =>
          exact(allWhole(a, b), (x, y) => `let ${name} = ${x}; if (t & 1) ${name} = ${y};`, a, b),
      ],
      [
        1,
        () => {
          const [own, form] = [named(name, allWhole(a, b)), (x, y) => `${x} + ${y}`];
          const next = own.isWhole ? exact(true, form, own, b) : rounding(form, own, b);
          return exact(
            own.isWhole,
            (x, y) => `let ${name} = ${x}; for (let i = 0; i < (t & 3); i++) ${name} = ${y};`,
            a,
            next,
          );
        },
      ],
    );
    names.push(named(name, line.isWhole));
    return line;
  });
  for (const each of names) {
    const target = output(random.pick('float64 float64 float64 float32 float16 int32'));
    lines.push(exact(false, (x) => `${target} = ${x};`, each));
  }
  return exact(false, (...all) => all.join('\n'), ...lines);
}
