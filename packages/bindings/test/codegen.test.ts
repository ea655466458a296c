import { describe, expect, test } from 'vitest';
import { checkInterchangeable, planLibrary } from '../codegen/plan.js';

const types = {
  Status: { kind: 'enum', size: 4, values: { OK: 0 } },
  Wide: { kind: 'enum', size: 4, values: { TOP: 2 ** 31 } },
  Thing: { kind: 'handle' },
};

function plan(parameters, roles = {}, extraTypes = {}) {
  const facts = {
    functions: { f: { symbol: 'f_v2', returns: 'Status', parameters } },
    types: { ...types, ...extraTypes },
  };
  return planLibrary({ status: 'Status', functions: { f: { parameters: roles } } }, 13, facts);
}

describe('the generator', () => {
  test('classifies by type where the type is enough, and loads the expanded symbol', () => {
    const [f] = plan({ a: 'Thing', b: 'Wide', c: 'size_t *', d: 'const char *' }).functions;
    expect(f.symbols).toEqual(['f_v2']);
    expect(f.parameters.map(({ native, input, output }) => [native, input ?? output])).toEqual([
      ['In<kAddress>', 'Thing | null'],
      ['In<kUint32>', 'Wide'],
      ['Out<kSize>', 'number'],
      ['InText<false>', 'string'],
    ]);
  });

  test.each(['void *', 'const void *', 'char *', 'const int *', 'Unheard'])(
    'stops at a parameter of type %s that has no role',
    (type) => {
      expect(() => plan({ p: type })).toThrow(`f: cannot tell how to pass "${type} p"`);
    },
  );

  test('stops at a role that does not fit the prototype', () => {
    expect(() => plan({ p: 'int *' }, { q: { role: 'in' } })).toThrow('parameter of f named q');
    expect(() => plan({ p: 'int *' }, { p: { role: 'array', count: 'n' } })).toThrow('named n');
    expect(() => plan({ p: 'int' }, { p: { role: 'in' } })).toThrow('cannot tell');
    const outCount = () => plan({ p: 'int *', n: 'int *' }, { p: { role: 'array', count: 'n' } });
    expect(outCount).toThrow('"int * n"');
  });

  test('stops at a struct field that it cannot pass', () => {
    const Box = { kind: 'struct', fields: { cells: { type: 'int[4]', offset: 0 } } };
    expect(() => plan({ p: 'const Box *' }, {}, { Box })).toThrow('"int[4] cells"');
  });

  test('stops when one name would have two signatures behind a plain entry point', () => {
    expect(() => checkInterchangeable(plan({ a: 'int' }), plan({ a: 'Thing' }))).toThrow(
      'f differs',
    );
  });
});
