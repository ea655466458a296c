// The members of `gpu`.
import { type Place, refuse } from '../errors.js';
import { mostInt32, whole } from '../facts.js';
import {
  Agreement,
  type Alignment,
  type Expression,
  type Input,
  type Operation,
  type Storage,
} from '../ir.js';
import { findLayout, type ScalarType, scalarTypeOf } from '../layout.js';
import type { Translation } from './context.js';
import { builtin, numberFunction, scalarFunction } from './globals.js';
import { accessOf, checkWritable, converted, isArray, isScalar } from './memory.js';
import { toBoolean, toInt32 } from './operators.js';
import {
  constantIn,
  describe,
  expressionOf,
  fixedObject,
  scalar,
  undefinedValue,
  type Value,
} from './values.js';

type Member = [string, Value];

const mostBytes = { shared: 48 * 1024, local: 64 * 1024 };
/** The most that the driver's printf takes. */
const mostLogged = 32;

/** What any function has, kernel or not. */
export function scalarMembers(imports: Value): Member[] {
  return [
    ['imports', imports],
    ['fma', numberFunction('fma', 3)],
    ['rsqrt', numberFunction('rsqrt', 1)],
  ];
}

function inputValue(input: Input, place: Place): Value {
  return scalar({ kind: 'input', input, type: 'number', operands: [], place });
}

const alignments: Readonly<Record<string, Alignment>> = { threadIdx: 'lane', blockDim: 'multiple' };

function coordinates(place: Place): Member[] {
  const { block, warp, thread } = Agreement;
  const triple = (name: string, least: number, most: readonly number[]): Member => {
    const axes = ['x', 'y', 'z'].map((axis, i): Member => {
      const isThread = name === 'threadIdx';
      // A kernel with warp operations has whole warps along x.
      const agreement = isThread ? (i === 0 ? thread : warp) : block;
      const range = whole(least, (most[i] as number) - 1 + least);
      return [
        axis,
        inputValue(
          {
            code: `(int)${name}.${axis}`,
            range,
            agreement,
            alignment: i === 0 ? alignments[name] : undefined,
          },
          place,
        ),
      ];
    });
    return [name, fixedObject(`gpu.${name}`, axes)];
  };
  const [threads, blocks] = [
    [1024, 1024, 64],
    [mostInt32, 65_535, 65_535],
  ];
  const most = 1024 * mostInt32;
  return [
    triple('threadIdx', 0, threads),
    triple('blockIdx', 0, blocks),
    triple('blockDim', 1, threads),
    triple('gridDim', 1, blocks),
    [
      'index',
      inputValue(
        { code: 'js::index()', range: whole(0, most - 1), agreement: thread, alignment: 'lane' },
        place,
      ),
    ],
    [
      'stride',
      inputValue(
        { code: 'js::stride()', range: whole(1, most), agreement: block, alignment: 'multiple' },
        place,
      ),
    ],
  ];
}

function bytesOf({ element, shape }: Storage): number {
  return shape.reduce((bytes: number, extent) => bytes * (extent as number), element.size);
}

function allocator({ builder, memory }: Translation, space: 'shared' | 'local'): Value {
  return builtin(([dtype, size = undefinedValue], place) => {
    const element =
      dtype?.kind === 'dtype' ? dtype.layout : findLayout(dtype?.kind === 'string' && dtype.text);
    if (!element)
      refuse(
        place,
        `gpu.${space} needs a dtype first. Give one such as 'float32', or a struct from gpu.imports.`,
      );
    const shape = (
      size.kind === 'aggregate' && size.isTuple ? [...size.fields.values()] : [size]
    ).map(constantIn);
    if (
      shape.length === 0 ||
      !shape.every((each): each is number => Number.isInteger(each) && Number(each) > 0)
    ) {
      refuse(
        place,
        `The length of a ${space} array is a positive integer that is known before the launch. Use a const or gpu.imports.`,
      );
    }
    if (space === 'shared' && builder.loops.length > 0) {
      refuse(place, 'A shared array is made once for a block. Call gpu.shared before the loop.');
    }
    // It takes the first name that it is given.
    const storage = { name: '', space, element, shape, isConst: false };
    builder.arrays.push(storage);
    const bytes = builder.arrays
      .filter((each) => each.space === space)
      .reduce((sum, each) => sum + bytesOf(each), 0);
    if (bytes > mostBytes[space]) {
      refuse(
        place,
        `The ${space} arrays take ${bytes} bytes, and a kernel can have ${mostBytes[space]}. Use a smaller tile.`,
      );
    }
    if (space === 'local')
      builder.assign(undefined, { kind: 'clear', storage, type: 'boolean', operands: [], place });
    return memory.whole(storage);
  });
}

function atomics({ builder, memory }: Translation): Member[] {
  const counts = {
    load: 0,
    store: 1,
    add: 1,
    sub: 1,
    min: 1,
    max: 1,
    and: 1,
    or: 1,
    xor: 1,
    exchange: 1,
    compareExchange: 2,
  };
  return Object.entries(counts).map(([name, count]) => [
    name,
    builtin(([array = undefinedValue, index = undefinedValue, ...values], place) => {
      const isIndexed = array.kind === 'reference' && isArray(array);
      const target = isIndexed ? memory.item(array, expressionOf(index, place), place) : undefined;
      const access =
        target && isScalar(target) && target.steps.length === 0 ? accessOf(target) : undefined;
      const isBitwise = /^(and|or|xor)$/.test(name);
      if (
        !target ||
        !access ||
        access.storage.space === 'local' ||
        !(isBitwise ? /int(32|64)/ : /(int|float)(32|64)/).test(access.dtype)
      ) {
        const elements = `32-bit or 64-bit ${isBitwise ? 'integers' : 'numbers'}`;
        refuse(
          place,
          `gpu.atomic.${name} cannot take ${describe(array)}. Give an array or a row of ${elements}, from the signature or gpu.shared. For a struct's field, launch with array.field(name).`,
        );
      }
      if (count > 0) checkWritable(target, place);
      const given = Array.from({ length: count }, (_, i) =>
        converted(expressionOf(values[i] ?? undefinedValue, place), access.dtype, place),
      );
      const operands = [...target.indices, ...given];
      const old = builder.hold(
        { kind: 'atomic', name, access, type: scalarTypeOf(access.dtype), operands, place },
        'old',
      );
      return name === 'store' ? undefinedValue : scalar(old);
    }),
  ]);
}

/** JavaScript ignores further arguments, which here are CUDA's mask or width. */
function warpFunction(name: string, ...[count, make]: Parameters<typeof scalarFunction>): Value {
  const { call } = scalarFunction(count, make);
  const expected = count === 1 ? 'a condition' : 'a value and a lane';
  return builtin((args, place) =>
    args.length > count
      ? refuse(place, `gpu.warp.${name} has no mask and no width. Give only ${expected}.`)
      : call(args, place),
  );
}

function warpMembers({ builder }: Translation, start: Place): Member[] {
  const run = (name: string, type: ScalarType, operands: Expression[], place: Place): Expression =>
    builder.hold({ kind: 'warp', name, type, operands, place }, name);
  const shuffles = ['shuffle', 'shuffleUp', 'shuffleDown', 'shuffleXor'].map((name): Member => [
    name,
    warpFunction(name, 2, ([value, lane], place) =>
      run(name, value.type, [value, toInt32(lane, place)], place),
    ),
  ]);
  const votes = ['ballot', 'any', 'all'].map((name): Member => [
    name,
    warpFunction(name, 1, ([value], place) =>
      run(name, name === 'ballot' ? 'number' : 'boolean', [toBoolean(value, place)], place),
    ),
  ]);
  const range = whole(0, 31);
  return [
    ...shuffles,
    ...votes,
    ['sync', builtin((_, place) => (run('sync', 'boolean', [], place), undefinedValue))],
    [
      'lane',
      inputValue(
        { code: 'js::lane()', range, agreement: Agreement.thread, alignment: 'lane' },
        start,
      ),
    ],
    ['index', inputValue({ code: 'js::warp()', range, agreement: Agreement.warp }, start)],
  ];
}

/** As `console.log`, it puts a space between its arguments. */
function log(args: readonly Value[], place: Place): Operation & { operands: Expression[] } {
  const [texts, operands]: [string[], Expression[]] = [[''], []];
  args.forEach((each, i) => {
    texts.push(`${texts.pop()}${i > 0 ? ' ' : ''}${each.kind === 'string' ? each.text : ''}`);
    if (each.kind === 'string') return;
    operands.push(expressionOf(each, place));
    texts.push('');
  });
  if (operands.length > mostLogged)
    refuse(place, `gpu.log takes at most ${mostLogged} numbers. Call it twice.`);
  return { kind: 'log', texts, operands };
}

/** What only a kernel has. `start` is its place. */
export function kernelMembers(translation: Translation, start: Place): Member[] {
  const effect = (
    make: (args: Value[], place: Place) => Operation & { operands: Expression[] },
  ): Value =>
    builtin((args, place) => {
      translation.builder.assign(undefined, { ...make(args, place), type: 'boolean', place });
      return undefinedValue;
    });
  return [
    ...coordinates(start),
    ['shared', allocator(translation, 'shared')],
    ['local', allocator(translation, 'local')],
    ['syncThreads', effect(() => ({ kind: 'barrier', operands: [] }))],
    ['threadFence', effect(() => ({ kind: 'fence', operands: [] }))],
    ['log', effect(log)],
    ['atomic', fixedObject('gpu.atomic', atomics(translation))],
    ['warp', fixedObject('gpu.warp', warpMembers(translation, start))],
  ];
}
