// Random programs that share, copy and change objects freely. A kernel has no pointers and must
// refuse many of them, but those that it takes have to be right.
import { output } from './frame.js';

export function aliasesProgram(random) {
  const [points, holders, variables] = [[], [], []];
  let count = 0;
  const test = () => `t & ${2 ** random.below(6)}`;
  const number = (depth) =>
    random.oneOf(
      [3, () => `${++count}`],
      [points.length > 0 && 2, () => `${point(depth - 1)}.x`],
      [points.length > 0 && depth > 0, () => `${point(depth - 1)}.x++`],
    );
  const fresh = (depth) => `({ x: ${number(depth - 1)} })`;
  const point = (depth) => {
    const [nests, inner] = [Number(depth > 0), () => point(depth - 1)];
    return random.oneOf(
      [2, () => fresh(depth)],
      [points.length > 0 && 8, () => random.pick(points)],
      [holders.length > 0 && 3, () => `${random.pick(holders)}.${random.pick('a b c')}`],
      [nests, () => `(${test()} ? ${inner()} : ${inner()})`],
      [nests, () => `({ ...${inner()} })`],
      [nests / 2, () => `[${inner()}, ${inner()}][${random.pick(['0', '1', 't & 1'])}]`],
      [variables.length > 0 && nests, () => `(${random.pick(variables)} = ${inner()})`],
      [
        2 * nests,
        () => `${random.pick('same bump first early renew late')}(${inner()}, ${inner()})`,
      ],
    );
  };
  const holder = () =>
    random.oneOf(
      [
        3,
        () =>
          `{ a: ${point(1)}, b: ${point(1)}, c: ${random.chance(0.7) ? fresh(1) : point(1)}, bump }`,
      ],
      [1, () => `twice(${point(1)})`],
      [1, () => `counter(${number(0)})`],
    );
  const declaration = () => {
    const name = `o${++count}`;
    const [value, other] = [point(2), point(1)];
    const [lists, text] = random.oneOf(
      [3, () => [[points], `const ${name} = ${value};`]],
      [3, () => [[points, variables], `let ${name} = ${value};`]],
      [1, () => [[points, variables], `var ${name}; ${name} = ${value};`]],
      [1, () => [[points, variables], `let [, ${name}] = [${other}, ${value}];`]],
      [2, () => [[holders], `let ${name} = ${holder()};`]],
      [1, () => [[holders], `let ${name} = ${holder()}; if (false) ${name} = ${name};`]],
    );
    for (const list of lists) list.push(name);
    return text;
  };
  const statement = (depth) =>
    random.oneOf(
      [3, () => `${point(1)}.x ${random.pick('= +=')} ${number(2)};`],
      [variables.length > 0 && 3, () => `${random.pick(variables)} = ${point(2)};`],
      [
        variables.length > 0,
        () =>
          `[${random.pick(variables)}, ${random.pick(variables)}] = [${point(1)}, ${point(1)}];`,
      ],
      [
        points.length > 0,
        () => `({ x: ${point(0)}.x, y: ${point(0)}.x = ${number(2)} } = ${point(1)});`,
      ],
      [
        variables.length > 0 && depth,
        () => `((p) => { ${statement(0)} ${output('int32')} = p.x; })(${point(1)});`,
      ],
      [holders.length > 0, () => `${random.pick(holders)}.bump(${point(0)});`],
      [holders.length > 0, () => `replace(${random.pick(holders)}, ${point(1)});`],
      [holders.length > 0 && 2, () => `${random.pick(holders)}.c = ${point(1)};`],
      [depth, () => `if (${test()}) { ${statement(depth - 1)} }`],
      [
        depth,
        () => `for (let i = 0; i < 2; i++) { ${statement(depth - 1)} ${statement(depth - 1)} }`,
      ],
      [
        depth / 2,
        () => `for (const each of [${point(1)}, ${point(1)}]) { ${statement(0)} each.x += 100; }`,
      ],
    );
  const lines = [
    'const same = (p) => p, bump = (p) => (p.x += 1000, p), first = (...all) => all[0];',
    'const early = (p, q) => { if (t & 1) return p; return { x: q.x }; };',
    'const renew = (p, q) => { p.x++; p = { x: q.x }; return p; };',
    'const late = (p, q) => ((r) => () => r)(q.x > p.x ? p : q)();',
    'const twice = (p) => ({ a: p, b: p, c: { x: 0 }, bump });',
    // A field's name counts for a whole kernel, in which there are many programs.
    'const replace = (holder, p) => { holder.c = p; };',
    'const counter = (x) => { const a = { x }; return { a, b: { x }, c: { x }, bump: () => a.x++ }; };',
    ...random.times(1, 3, declaration),
    ...random.times(1, 3, () => (random.chance(0.25) ? declaration() : statement(2))),
  ];
  const all = [
    ...points,
    ...holders.flatMap((name: string) => [`${name}.a`, `${name}.b`, `${name}.c`]),
  ];
  return { text: [...lines, ...all.map((name) => `${output('int32')} = ${name}.x;`)].join('\n') };
}
