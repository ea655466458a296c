// The whole source of a kernel or a function.
import { forEachExpression, type Routine, type Storage, type Variable } from '../ir.js';
import { type Layout, scalarLayout } from '../layout.js';
import type { Settings } from '../options.js';
import { Emitter } from './emitter.js';
import { emitExpression } from './expressions.js';
import { includesFor, runtimeFor } from './runtime.js';
import { clearing, emitStatements, indented } from './statements.js';

function elementType(emitter: Emitter, parameter: Variable | Storage): string {
  const layout: Layout =
    'type' in parameter ? scalarLayout(parameter.dtype ?? 'bool') : parameter.element;
  return emitter.types.spell(layout, parameter.name || 'array');
}

function parameterType(emitter: Emitter, parameter: Variable | Storage): string {
  const element = elementType(emitter, parameter);
  if ('type' in parameter || parameter.shape.length === 0) return element;
  return `cuda_ts::view<${parameter.isConst ? 'const ' : ''}${element}, ${parameter.shape.length}>`;
}

/** Shared arrays start as zeros, as typed arrays do. */
function arrayLines(emitter: Emitter, arrays: readonly Storage[]): string[] {
  const declarations = arrays.map((each) => {
    const name = emitter.names.of(each) + each.shape.map((extent) => `[${extent}]`).join('');
    return `${each.space === 'shared' ? '__shared__ ' : ''}${elementType(emitter, each)} ${name};`;
  });
  const cleared = arrays
    .filter(({ space }) => space === 'shared')
    .map((each) => clearing(emitter, each, 'js::thread()', 'blockDim.x * blockDim.y * blockDim.z'));
  return [...declarations, ...cleared, ...(cleared.length > 0 ? ['__syncthreads();'] : [])];
}

/** A warp operation with a missing lane is undefined, and what a warp agrees on rests on this too. */
function wholeWarpsCheck(emitter: Emitter, { body }: Routine): string[] {
  let hasWarpOperation = false;
  forEachExpression(body, ({ kind }) => void (hasWarpOperation ||= kind === 'warp'));
  if (!hasWarpOperation) return [];
  const text = 'gpu.warp needs a block whose x is a multiple of 32, but it is {}';
  return [
    `if (blockDim.x % 32 != 0) return checks.fail(${emitter.message('partial_warp', 'ERR_OUT_OF_RANGE', text)}, blockDim.x);`,
  ];
}

function definition(
  emitter: Emitter,
  head: string,
  parameters: readonly string[],
  lines: readonly string[],
): string {
  const body = indented([...emitter.constants, ...lines]).join('\n');
  const structs = emitter.types.definitions.map((each) => `${each}\n`).join('');
  return [runtimeFor(body), structs, `${head}(${parameters.join(', ')}) {\n${body}\n}\n`]
    .filter(Boolean)
    .join('\n');
}

export function emitKernel(routine: Routine, options: Settings): { name: string; source: string } {
  const emitter = new Emitter(
    routine,
    options.name,
    'Kernel',
    options.boundsChecks,
    emitExpression,
  );
  const parameters = routine.parameters.map(
    (each) => `${parameterType(emitter, each)} ${emitter.names.of(each)}`,
  );
  const last = routine.body.at(-1);
  const body = last?.kind === 'jump' ? routine.body.slice(0, -1) : routine.body;
  const lines = [
    ...wholeWarpsCheck(emitter, routine),
    ...arrayLines(emitter, routine.arrays),
    ...emitStatements(emitter, { ...routine, body }),
  ];
  const code = definition(
    emitter,
    `__global__ void ${emitter.name}`,
    [...parameters, 'cuda_ts::checks checks'],
    lines,
  );
  return { name: emitter.name, source: `${includesFor(code)}\n${code}` };
}

/** It is in a namespace of its own, so that a program can have several. */
export function emitFunction(
  routine: Routine & { readonly result: Storage },
  options: Settings,
): { name: string; source: string; parameterTypes: string[]; returnType: string } {
  const emitter = new Emitter(
    routine,
    options.name,
    'Function',
    options.boundsChecks,
    emitExpression,
  );
  const { name, names } = emitter;
  const space = names.fresh(`${name}_scope`);
  const types = routine.parameters.map((each) => parameterType(emitter, each));
  const [type, result] = [elementType(emitter, routine.result), names.of(routine.result)];
  const parameters = routine.parameters.map((each, i) => `${types[i]} ${names.of(each)}`);
  const lines = [`${type} ${result}{};`, ...emitStatements(emitter, routine), `return ${result};`];
  const code = definition(
    emitter,
    `__device__ __forceinline__ ${type} ${name}`,
    [...parameters, 'cuda_ts::checks& checks'],
    lines,
  );
  const qualified = (each: string): string =>
    emitter.types.isDefined(each) ? `${space}::${each}` : each;
  return {
    name,
    source: `${includesFor(code)}\nnamespace ${space} {\n${code}}\nusing ${space}::${name};\n`,
    parameterTypes: types.map(qualified),
    returnType: qualified(type),
  };
}
