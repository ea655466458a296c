import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { libraries } from '../../api/index.js';
import { emitHeaderCheck } from '../../codegen/emit/header-check.js';
import { readFacts } from '../../codegen/facts.js';
import { standInHeaders } from '../../codegen/headers.js';
import { planLibrary } from '../../codegen/plan/library.js';

const major = Number(process.env.CUDA_TS_MAJOR);
const headers = process.env.CUDA_TS_TEST_HEADERS;

function compileCheck(library, facts) {
  const folders = [...headers.split(':'), standInHeaders].flatMap((folder) => ['-isystem', folder]);
  const input = emitHeaderCheck(planLibrary(library, major, facts));
  const { status, stderr } = spawnSync(
    'c++',
    ['-std=c++17', '-S', '-o/dev/null', '-w', ...folders, '-x', 'c++', '-'],
    {
      input,
      encoding: 'utf8',
    },
  );
  return { status, stderr };
}

describe.runIf(headers)('the real headers', () => {
  test.each(libraries)('agree with the facts about $name', (library) => {
    expect(compileCheck(library, readFacts(major, library.name))).toEqual({
      status: 0,
      stderr: '',
    });
  });

  test('disagree with each kind of wrong fact', () => {
    const facts = readFacts(major, 'driver');
    facts.types['CUDA_RESOURCE_DESC_v1::res::linear'].fields.format.offset += 4;
    facts.types.CUtensorMap.alignment = 8;
    facts.types.CUmemPoolProps_v1.size += 8;
    facts.types.CUlimit.values.CU_LIMIT_STACK_SIZE += 1;
    facts.functions.cuInit.parameters.Flags = 'int';
    facts.functions.cuMemAlloc.symbol = 'cuMemAlloc';
    expect(compileCheck(libraries[0], facts).stderr.match(/static assertion failed/g)).toHaveLength(
      6,
    );
  });

  test('disagree with a wrong constant', () => {
    const facts = readFacts(major, 'driver');
    facts.constants.CU_STREAM_LEGACY.value += 1;
    expect(compileCheck(libraries[0], facts).stderr).toContain('a constant has another value');
  });
});
