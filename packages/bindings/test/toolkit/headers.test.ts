import { spawnSync } from 'node:child_process';
import { findHeaders, selectToolkit } from '@cuda-ts/pathfinder';
import { describe, expect, test } from 'vitest';
import { libraries, releases } from '../../api/index.js';
import { emitHeaderCheck } from '../../codegen/emit/header-check.js';
import { readFacts } from '../../codegen/facts.js';
import { planLibrary } from '../../codegen/plan.js';

const { major, version } = selectToolkit();

function compileCheck(library, facts) {
  const flags = ['-std=c++17', '-fsyntax-only', '-I', findHeaders('cudart').path, '-x', 'c++', '-'];
  const input = emitHeaderCheck(planLibrary(library, major, facts));
  const { status, stderr } = spawnSync('c++', flags, { input, encoding: 'utf8' });
  return { status, stderr };
}

describe.skipIf(releases[major] !== version)('the real headers', () => {
  test.each(libraries)('agree with the facts about $name', (library) => {
    expect(compileCheck(library, readFacts(major, library.name))).toEqual({
      status: 0,
      stderr: '',
    });
  });

  test('disagree with a field that is moved', () => {
    const facts = readFacts(major, 'driver');
    facts.types.CUmemPoolProps.fields.maxSize.offset += 8;
    expect(compileCheck(libraries[0], facts).stderr).toContain('static assertion failed');
  });
});
