import { describe, expect, test } from 'vitest';
import { address, array, attribute, input, list, output, scalar } from '../api/roles.js';
import { emitTable } from '../codegen/emit/cpp-tables.js';
import { emitEntryPoint } from '../codegen/emit/entry-point.js';
import { signatureOf } from '../codegen/emit/typescript-types.js';
import { UsageTracker } from '../codegen/plan/usage-tracker.js';
import { planAll, planLibrary } from '../codegen/plan/library.js';

const record = (fields, kind = 'struct') => ({
  kind,
  size: 16,
  alignment: 8,
  fields: Object.fromEntries(
    Object.entries(fields).map(([name, type]) => [name, { type, offset: 0 }]),
  ),
});

function plan(parameters, roles, { types = {}, usage = new UsageTracker(), ...description } = {}) {
  const facts = {
    functions: { f: { symbol: 'f_v2', returns: 'Status', parameters } },
    types: {
      Status: { kind: 'enum', size: 4, values: { OK: 0 } },
      Key: { kind: 'enum', size: 4, values: { ONE: 1, TWO: 2, KEY_MAX: 3 } },
      Thing: { kind: 'alias', type: 'Thing_st *' },
      Thing_st: { kind: 'opaque' },
      ...types,
    },
    constants: {},
  };
  const functions = roles ? { f: { parameters: roles } } : {};
  const library = {
    name: 'x',
    status: 'Status',
    reference: '',
    regular: '',
    functions,
    ...description,
  };
  return planLibrary(library, 13, facts, usage);
}

describe('the generator', () => {
  test('classifies by type where the type is enough, and loads the expanded symbol', () => {
    const [f] = plan({ a: 'Thing', b: 'Key', c: 'size_t *', d: 'const char *' }, {}).functions;
    expect(f.symbols).toEqual(['f_v2']);
    expect(signatureOf(f)).toMatchObject({
      parameters: [
        ['a', 'Thing | null'],
        ['b', 'Key'],
        ['d', 'string'],
      ],
      result: 'number',
    });
  });

  test.each(['int *', 'void *', 'const int *'])('stops at a %s that no one has checked', (type) => {
    expect(() => plan({ p: type })).toThrow('f: check its pointers against the reference');
  });

  test.each([
    [{ p: 'char *' }, {}, 'f: char *p: cannot tell how to pass it'],
    [{ p: 'int **' }, {}, 'f: int **p: cannot tell how to pass it'],
    [{ p: 'Unheard' }, {}, 'f: Unheard p: There is no type named Unheard'],
    [{ p: 'int' }, { p: input }, 'f: int p: it is not a pointer'],
    [{ p: 'int *' }, { p: array('n') }, 'f: There is no sibling named n'],
    [{ p: 'int *', n: 'int *' }, { p: array('n') }, 'its count, n, is a pointer'],
    [
      { p: 'int *', q: 'int *', m: 'int *', n: 'int *' },
      { p: list('m'), q: list('n') },
      'need one count',
    ],
    [
      { p: 'void *', k: 'Key' },
      { p: attribute('out', 'k', { ONE: 'int' }) },
      'no type for the attribute named TWO',
    ],
  ])('stops at %j', (parameters, roles, message) => {
    expect(() => plan(parameters, roles)).toThrow(message);
  });

  test.each([
    [record({ cells: 'int *' }), {}, 'Box: int *cells: cannot tell how to pass it'],
    [record({ a: 'int', b: 'const char *' }, 'union'), {}, 'Box: nothing selects its member b'],
    [
      record({ a: 'int', b: 'int' }, 'union'),
      { records: { Box: { members: { ONE: 'a' } } } },
      'its member b',
    ],
    [
      record({ version: 'unsigned int' }),
      { hasVersionedStructs: true },
      'what its version field must be',
    ],
  ])('stops at struct %#', (Box, description, message) => {
    expect(() => plan({}, {}, { types: { Box }, ...description })).toThrow(message);
  });

  test('stops at a struct by value that would go in other registers', () => {
    const types = { Box: record({ x: 'float' }) };
    expect(() => emitTable(plan({ p: 'Box' }, {}, { types }))).toThrow(
      'Box cannot be passed by value',
    );
  });

  test('stops at a description that fits no major', () => {
    const usage = new UsageTracker();
    plan({ p: 'int *' }, { misspelt: input }, { usage, regular: 'g' });
    expect(() => usage.check()).toThrow('No major has these: g, misspelt');
  });

  test('gives a family the roles of its rule, for pointers only', () => {
    const rules = { '[ef]': { 'x n': address, size: output } };
    const [f] = plan({ n: 'int', x: 'float *', size: 'size_t *' }, undefined, { rules }).functions;
    expect(signatureOf(f)).toMatchObject({
      parameters: [
        ['n', 'number'],
        ['x', 'bigint | null'],
      ],
      result: 'number',
    });
  });

  test("puts a function's own description before a rule", () => {
    const rules = { '.*': { 'x y': address } };
    const [f] = plan({ x: 'int *', y: 'int *' }, { y: output }, { rules }).functions;
    expect(signatureOf(f)).toMatchObject({
      parameters: [['x', 'bigint | null']],
      result: 'number',
    });
  });

  test.each([
    [{ rules: { '.*': { x: address } } }, 'f: check its pointers against the reference (y)'],
    [{ rules: { 'f.': { 'x y': address } } }, 'f: check its pointers against the reference (x, y)'],
    [{ rules: { '.*': { 'x y': address }, f: { y: output } } }, 'f: two rules meet at y'],
    [
      { rules: { f: { 'x y': scalar({ getter: 'f', handle: 'h', host: ['ONE'] }) } } },
      'f cannot tell its pointer mode',
    ],
    [{ regular: 'f', destroyers: { f: 'f' } }, 'f: f does not take just its first output'],
  ])('stops at family %#', (description, message) => {
    const parameters = { h: 'Thing', x: 'int *', y: 'int *' };
    expect(() => plan(parameters, undefined, description)).toThrow(message);
  });

  test('stops at a rule that fits no major', () => {
    const usage = new UsageTracker();
    const rules = { 'f g.*': { 'x misspelt': address } };
    plan({ x: 'int *' }, undefined, { usage, rules });
    expect(() => usage.check()).toThrow('No major has these: g.*, misspelt');
  });

  test('stops when one name would have two signatures behind a plain entry point', () => {
    expect(() => emitEntryPoint(plan({ a: 'int' }), plan({ a: 'Thing' }))).toThrow(
      'no revision of f',
    );
  });
});

test.each([
  [12, [457, 319, 26, 14, 13, 11, 366, 30, 44, 18, 579, 39, 56, 27, 369, 215, 46]],
  [13, [474, 338, 26, 14, 14, 12, 388, 47, 44, 18, 589, 44, 56, 27, 385, 211, 46]],
])(
  'CUDA %i has all its functions, and 23 or 24 for graphics in the driver and the runtime',
  (major, counts) => {
    const plans = planAll().filter((each) => each.major === major);
    const isGraphics = ({ facts }) => /GL/.test(facts.group ?? '');
    expect(
      plans.map(({ functions }) => functions.filter((each) => !isGraphics(each)).length),
    ).toEqual(counts);
    expect(plans.slice(0, 2).map(({ functions }) => functions.filter(isGraphics).length)).toEqual([
      24, 23,
    ]);
  },
);
