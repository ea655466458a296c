import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, thrownBy } from '../../test/support.js';
import { reportApi } from '../lib/api-report/reports.js';

const enumOf = (last: string) => `export declare const flags: {
  ${Array.from({ length: 8 }, (_, i) => `readonly FLAG_NUMBER_${i}: ${i};`).join('\n')}
  ${last}
};`;

const built = {
  'package.json': JSON.stringify({
    name: '@cuda-ts/demo',
    type: 'module',
    exports: {
      '.': { types: './dist/index.d.ts' },
      './lib': { types: './dist/lib.d.ts' },
      './12/*': { types: './dist/12/*.d.ts' },
    },
  }),
  'dist/index.d.ts': `export { Stream } from './stream.js'; export * from './event.js';`,
  'dist/event.d.ts': 'export declare class Event {}',
  'dist/stream.d.ts': `
    import type { Options } from './options.js';
    export declare class Stream {
      #private;
      private state;
      /** Launches. */
      launch(grid: number, options?: Options): void;
      /** @internal */
      queue: import('./options.js').Queue;
    }`,
  'dist/options.d.ts': `
    type Level = 1 | 2;
    export interface Options { level: Level; shape: import('./shape.js').Shape }
    export interface Queue { id: number }`,
  'dist/shape.d.ts': 'export type Shape = number[];',
  'dist/lib.d.ts': `${enumOf('readonly NEW: 8;')}
    export declare function wait(stream: import('./stream.js').Stream): void;`,
  'dist/12/lib.d.ts': enumOf('readonly OLD: 8;'),
};

function reported() {
  const files = Object.entries(built).map(([path, text]) => [`packages/demo/${path}`, text]);
  const folder = folderWith(Object.fromEntries(files));
  const pathOf = (path: string) => join(folder, 'packages/demo', path);
  const read = (path: string) => readFileSync(pathOf(path), 'utf8');
  const edit = (path: string, from: string, to: string) => {
    expect(read(path)).toContain(from);
    writeFileSync(pathOf(path), read(path).replace(from, to));
  };
  reportApi(folder, 'write');
  return { folder, pathOf, read, edit };
}

test('a report has the exports and all that they reach, and nothing hidden', () => {
  expect(reported().read('api-report/index.txt').split('\n').slice(3, -1)).toEqual([
    'export class Event { }',
    'type Level = 1 | 2;',
    'interface Options { level: Level; shape: Shape; }',
    'type Shape = number[];',
    'export class Stream { launch(grid: number, options?: Options): void; }',
  ]);
});

test("a library's entry points share a report, which marks where they differ", () => {
  const lines = reported().read('api-report/lib.txt').split('\n');
  expect(lines.filter((line) => /NUMBER_0|: 8|Stream/.test(line))).toEqual([
    'Stream; /* of @cuda-ts/demo */ // plain',
    '  readonly FLAG_NUMBER_0: 0;',
    '  readonly OLD: 8; // 12',
    '  readonly NEW: 8; // plain',
    'export function wait(stream: Stream): void; // plain',
  ]);
});

test.for([
  ['a signature', 'stream', 'grid: number', 'grid: bigint', 'grid: bigint'],
  ['a type that is not exported', 'options', '1 | 2', '1', '+ type Level = 1;'],
  ['a constant of one major', '12/lib', 'OLD: 8', 'OLD: 9', '+ readonly OLD: 9; // 12'],
  ['the name of an export', 'index', '{ Stream }', '{ Stream as Queue }', '/* as Queue */'],
  ['a class into a type', 'index', 'export {', 'export type {', '/* type only */ class Stream'],
  ['a module into types', 'index', 'export *', 'export type *', '/* type only */ class Event'],
  ['who may construct', 'event', '{}', '{ private constructor(); }', 'private constructor'],
])('changing %s fails the check until the report is written', ([, file, from, to, shown]) => {
  const { folder, read, edit } = reported();
  const report = read('api-report/index.txt');
  edit(`dist/${file}.d.ts`, from, to);
  const { message } = thrownBy(() => reportApi(folder, 'check'));
  expect(message).toContain(shown);
  expect(message).toContain('run "npm run api:report"');
  expect(read('api-report/index.txt')).toBe(report);
  reportApi(folder, 'write');
  expect(() => reportApi(folder, 'check')).not.toThrow();
});

test('comments, private members and internal ones may change', () => {
  const { folder, edit } = reported();
  edit('dist/stream.d.ts', 'Launches.', 'Starts a kernel.');
  edit('dist/stream.d.ts', 'private state', 'private other');
  edit('dist/options.d.ts', 'id: number', 'id: string');
  expect(() => reportApi(folder, 'check')).not.toThrow();
});

test('the report of an entry point that is gone fails the check, and is removed', () => {
  const { folder, pathOf } = reported();
  writeFileSync(pathOf('api-report/gone.txt'), 'export const gone = 1;\n');
  expect(thrownBy(() => reportApi(folder, 'check')).message).toContain('api-report/gone.txt');
  reportApi(folder, 'write');
  expect(existsSync(pathOf('api-report/gone.txt'))).toBe(false);
});
