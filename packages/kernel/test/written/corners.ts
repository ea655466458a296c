// Corners of the language that random programs seldom or never reach. They are texts, since a build
// step may rename what is shadowed. Each gives a number from `x`.

/** Each is [name, the dtype of x, its values, text]. */
const corners = [
  [
    'the size of the least integer is positive',
    'int32',
    [-(2 ** 31), -1, 5],
    `const sizes = [Math.abs(x), x < 0 ? -x : x, x < 0 ? 0 - x : x, x < 0 ? x * -1 : x];
    let sum = 0; for (const size of sizes) sum += Math.fround(size) + Number(size > 9); return sum;`,
  ],
  [
    'the size of the least bigint is positive',
    'int64',
    [-(2n ** 63n), -1n, 5n],
    `const sizes = [x < 0n ? -x : x, x < 0n ? 0n - x : x, x < 0n ? x * -1n : x, x < 0n ? -1n * x : x];
    let sum = 0; for (const size of sizes) sum += Number(size) + Number(size > 9n); return sum;`,
  ],
  [
    'a condition chooses the zero that it names',
    'float64',
    [-0, 0],
    'const zero = 1 >> (+(x === 0) + 1); return 1 / (zero < x ? zero : x) + 1 / (0 > x ? 0 : x);',
  ],
  [
    'a long tuple of constants is a table',
    'int32',
    [0, 299],
    `const t = [${Array.from({ length: 300 }, (_, i) => i * i).join()}]; return t[x];`,
  ],
  [
    'a long tuple of variables is read at an index',
    'int32',
    [0, 299],
    `const t = [${Array.from({ length: 300 }, (_, i) => `x * ${i}`).join()}]; return t[x];`,
  ],
  [
    'a table has three axes',
    'int32',
    [0, 5, 7, 11],
    `const t = [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, x], [11, 12]]];
    const plane = t[Math.floor(x / 6)], row = plane[(x >> 1) % 3]; return row[x & 1] + 100 * row[0];`,
  ],
  [
    'a helper replaces an object inside another',
    'int32',
    [0, 1, 5],
    `const hit = { t: 9, normal: { a: 0, b: 0 } };
    const tryHit = (record, t) => { if (t < record.t) { record.t = t; record.normal = { a: t, b: record.normal.a }; } };
    tryHit(hit, 4); const before = hit.normal; tryHit(hit, x);
    return before.a * 100 + hit.normal.a * 10 + hit.normal.b;`,
  ],
  [
    'a sum of bigints is exact past 64 bits',
    'uint64',
    [0n, 2n ** 64n - 1n],
    'let s = 0n, c = 0n; for (let i = 0; i < 100; i++) { s += x; c++; } return Number(s / c) + Number(s > 2n ** 70n);',
  ],
  [
    'a remainder of whole doubles',
    'float64',
    [-6, -0, 7, 1e10, NaN],
    'return 1 / (Math.floor(x) % Math.floor(x / x + 2));',
  ],
  [
    'constant strings are compared',
    'int32',
    [1],
    'const mode = "relu"; return mode === "relu" && mode !== "tanh" ? x : -x;',
  ],
  [
    'an object that holds another 2^40 times is assigned',
    'int32',
    [1],
    `const a0 = [x]; ${Array.from({ length: 40 }, (_, i) => `const a${i + 1} = [a${i}, a${i}];`).join('')}
    let b; b = a40; return b${'[1]'.repeat(40)}[0];`,
  ],
  [
    'an object that is reassigned and changed can be passed to a function',
    'int32',
    [1, 2],
    `const add = (p, q) => ({ a: p.a + q.b, b: p.a }), bump = (p) => p.b++;
    let p = { a: x, b: 2 };
    for (let i = 0; i < 3; i++) { p = add(p, p); p.a += bump(p); }
    return p.a * 100 + p.b;`,
  ],
  [
    'a parameter keeps its object when the name that was passed gets another',
    'int32',
    [1, 2],
    `let p = { a: x }, q = { a: x };
    const renew = () => (p = { a: 7 }), during = (o) => (renew(), o.a), later = (o) => () => o.a;
    const kept = later(q);
    q = { a: 9 };
    return during(p) * 100 + kept();`,
  ],
  [
    'a loop that never runs leaves its counter bounded',
    'int64',
    [1n],
    'for (let k = 3n; k < 3n; k++) x = k; return Number(x);',
  ],
  ['Boolean() takes a test of mixed types', 'int32', [0, 1, 2], 'return +Boolean(x && x > 1);'],
  [
    'a parameter that is left out can be given a value',
    'int32',
    [1, 2],
    `function f(a, b, c, d) { a ??= 2; b = b ?? 3; c ||= 5; if (d === undefined) d = 7; return a * b * c * d; }
    return f() + f(x, x) + f(x, x, x - 1, x);`,
  ],
  [
    "a loop's update reads several elements",
    'int32',
    [0, 0],
    'let sum = 0; for (let i = 0; i < 3; sum += values[x] + values[x + 1] + 1) i++; return sum;',
  ],
  [
    'Number() rounds a bigint below 2^62',
    'uint64',
    [2n ** 53n + 1n, 2n ** 60n - 1n],
    'return Number(x & 0xfffffffffffffffn) % 1000;',
  ],
  [
    'a variable that is narrower than its loop had assumed still wraps',
    'int32',
    [-7, 2 ** 31 - 1],
    'let a = 3; for (let i = 0; i < 3; i++) a = Number(BigInt(a | 0) * BigInt(x)); return a;',
  ],
  [
    'an object that is reassigned and changed can be destructured',
    'int32',
    [1, 2],
    `let p = { a: x, b: 2 };
    for (let i = 0; i < 3; i++) { const { a, b } = p; p = { a: b, b: a }; p.a += a; }
    return p.a * 100 + p.b;`,
  ],
  [
    "a switch's subject is outside its scope, and its tests are inside",
    'int32',
    [1, 2],
    `const f = () => 1;
    let k = x;
    switch (k++) { case f(): const k = 7; return k; function f() { return 2; } }
    return k;`,
  ],
  [
    "a function that is made in a loop sees that turn's variables",
    'int32',
    [1, 2],
    `var sum = 0, f;
    for (let i = x; i < 5; i = (() => i + 1)()) { f = () => i++; sum += f() * f(); }
    return sum;`,
  ],
];

/** A kernel could give these another meaning than JavaScript's. Each is [message, text]. */
export const refusedCorners = [
  [
    /can only copy it/,
    `const make = () => { const a = { x }; return { a, bump: () => a.x++ }; };
    let p = make(); if (false) p = p; p.bump(); return p.a.x;`,
  ],
  [
    /can only copy it/,
    `let bump;
    const make = () => { const a = { x }; bump = () => a.x++; return a; };
    let p = make(); if (x > 1) p = { x: 0 }; bump(); return p.x;`,
  ],
  [/each turn/, 'let sum = 0; for (let i = 0, f = () => i; i < x; i++) sum += f(); return sum;'],
  [/each turn/, 'let sum = 0, f; for (let i = 0; i < x; i++, sum += f()) f = () => i; return sum;'],
  [
    /may be undefined/,
    'function f(a) { for (let i = 0; i < 3; i++) a = (a ?? 0) + 1; return 1; } return f();',
  ],
  [/may not be an integer/, 'return Number(BigInt(x) < x / 2);'],
  [/also a parameter/, 'function f(a, g = () => a) { var a = 2; return g(); } return f(x);'],
];

export function cornerOf([name, dtype, values, text]) {
  const statement = `'use strict'; out[gpu.index] = ((x) => {\n${text}\n})(values[gpu.index]);`;
  return {
    name,
    signature: [`const ${dtype}[]`, 'float64[]'],
    args: [values, values.map(() => 0)],
    block: values.length,
    // oxlint-disable-next-line typescript/no-implied-eval
    body: new Function('gpu', 'values', 'out', statement),
  };
}

export const cornerCases = corners.map(cornerOf);
