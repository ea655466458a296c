import { type Facts, mayBe } from '../facts.js';
import { type Expression, type ExpressionOf, operandsOf, rangeOf } from '../ir.js';
import { bigintAs, commonBigType, emitBigint } from './bigints.js';
import {
  atom,
  type BigType,
  binary,
  call,
  cast,
  type Code,
  conditional,
  isFloating,
  type MachineType,
  numberLiteral,
  type NumberType,
  numberTypeOf,
  stringLiteral,
  unary,
  variableTypeOf,
} from './code.js';
import type { Emitter } from './emitter.js';
import { emitAtomic, emitLoad, valueOf } from './memory.js';
import { commonType, emitNumber, numberAs } from './numbers.js';
import { extentText, subscriptOf } from './subscripts.js';

const allLanes = '0xffffffff';

/** `type` must be one that a variable with this value could have. */
export function codeAs(emitter: Emitter, expression: Expression, type: MachineType): Code {
  if (expression.type === 'boolean') return emitter.code(expression);
  if (expression.type === 'bigint') return bigintAs(emitter, expression, type as BigType);
  return numberAs(emitter, expression, type as NumberType);
}

function emitComparison(emitter: Emitter, expression: ExpressionOf<'operator'>): Code {
  const { name, operands } = expression;
  const type = operands[0]?.type === 'bigint' ? commonBigType(operands) : commonType(operands);
  const mayBeZero = (each: Expression): boolean =>
    each.kind === 'constant' ? each.value === 0 : mayBe(rangeOf(each), 0);
  // NVRTC takes `a < b ? a : b` for a minimum, and may then give the other zero.
  const hides = isFloating(type) && /^[<>]/.test(name) && operands.every(mayBeZero);
  const [a, b] = operands.map((each) => {
    const code = codeAs(emitter, each, type);
    return hides && each.kind !== 'constant' ? call('js::opaque', [code], type) : code;
  }) as [Code, Code];
  return binary(a, name.slice(0, 2), b, 'bool');
}

function emitTest(emitter: Emitter, expression: ExpressionOf<'operator'>): Code {
  const { name } = expression;
  const [a, b, c] = operandsOf(expression);
  if (/^([<>]=?|[=!]==)$/.test(name)) {
    return emitComparison(emitter, expression);
  }
  const value = emitter.code(a);
  switch (name) {
    case '!':
      return unary(name, value);
    case '&&':
    case '||':
      return binary(value, name, emitter.code(b));
    case '?:':
      return conditional(value, emitter.code(b), emitter.code(c));
    case 'Boolean':
      return isFloating(value.type)
        ? call('js::truthy', [value], 'bool')
        : binary(value, '!=', atom('0', 'int'), 'bool');
    default: {
      const number = isFloating(value.type) ? value : cast(value, 'double');
      const isOfC = name === 'isNaN' || name === 'isFinite';
      return isOfC
        ? unary('(bool)', call(`::${name.toLowerCase()}`, [number], 'int'), 'bool')
        : call(`js::${name}`, [number], 'bool');
    }
  }
}

function emitPosition(emitter: Emitter, expression: ExpressionOf<'position'>): Code {
  const subscript = {
    index: operandsOf(expression)[0],
    length: expression.length,
    owner: expression.name,
  };
  const { check, code } = subscriptOf(emitter, subscript);
  const index = cast(code, 'int');
  return check ? conditional(check.reporting, index, atom('0', 'int')) : index;
}

function emitPick(emitter: Emitter, expression: ExpressionOf<'pick'>): Code {
  const [index, ...options] = expression.operands as [Expression, ...Expression[]];
  const position = numberAs(emitter, index, 'int');
  let type: MachineType = 'bool';
  if (expression.type !== 'boolean')
    type = (expression.type === 'bigint' ? commonBigType : commonType)(options);
  const items = options.map((each) => codeAs(emitter, each, type));
  const list = items.map(({ text }) => text).join(', ');
  if (options.some(({ kind }) => kind !== 'constant'))
    return call(`js::pick<${type}>`, [position, `{${list}}`], type);
  // NVRTC cannot make a NaN or an infinity in a constant expression.
  const qualifiers = list.includes('js::') ? 'const' : 'static const';
  const table = emitter.constant(
    expression.name,
    (name) => `${qualifiers} ${type} ${name}[] = {${list}};`,
  );
  return atom(`${table}[${position.text}]`, type);
}

function emitWarp(emitter: Emitter, expression: ExpressionOf<'warp'>): Code {
  const { name } = expression;
  const [value, lane] = operandsOf(expression);
  if (name === 'sync') return call('__syncwarp', [], 'bool');
  if (name === 'ballot') return call('__ballot_sync', [allLanes, emitter.code(value)], 'unsigned');
  if (!name.startsWith('shuffle'))
    return cast(call(`__${name}_sync`, [allLanes, emitter.code(value)], 'int'), 'bool');
  const type = variableTypeOf(value.facts as Facts);
  const moved = call(
    `js::${name}`,
    [cast(codeAs(emitter, value, type), type), numberAs(emitter, lane, 'int')],
    type,
  );
  return value.type === 'boolean' ? cast(moved, 'bool') : moved;
}

function formatOf(emitter: Emitter, value: Expression): [format: string, Code] {
  if (value.type === 'boolean')
    return [
      '%s',
      conditional(emitter.code(value), atom('"true"', 'bool'), atom('"false"', 'bool')),
    ];
  const type = value.type === 'bigint' ? commonBigType([value]) : numberTypeOf(rangeOf(value));
  if (type === 'unsigned long long') return ['%llu', codeAs(emitter, value, type)];
  if (type.includes('128')) return ['%.17g', cast(emitter.code(value), 'double')];
  if (!isFloating(type)) return ['%lld', codeAs(emitter, value, 'long long')];
  return [type === 'float' ? '%.9g' : '%.17g', codeAs(emitter, value, 'double')];
}

function emitLog(emitter: Emitter, { texts, operands }: ExpressionOf<'log'>): Code {
  const values = operands.map((each) => formatOf(emitter, each));
  const format = texts.map(
    (text, i) => text.replaceAll('%', '%%').replaceAll('\0', '\uFFFD') + (values[i]?.[0] ?? '\n'),
  );
  return call('printf', [stringLiteral(format.join('')), ...values.map(([, code]) => code)], 'int');
}

/** Any but a store and a clearing, which are statements. */
export function emitExpression(emitter: Emitter, expression: Expression): Code {
  if (expression.kind === 'load') return emitLoad(emitter, expression);
  if (expression.kind === 'atomic') return emitAtomic(emitter, expression);
  if (expression.kind === 'position') return emitPosition(emitter, expression);
  if (expression.kind === 'pick') return emitPick(emitter, expression);
  if (expression.type === 'bigint') return emitBigint(emitter, expression);
  switch (expression.kind) {
    case 'constant': {
      const { value } = expression;
      return typeof value === 'number'
        ? numberLiteral(value, numberTypeOf(rangeOf(expression)))
        : atom(String(value), 'bool');
    }
    case 'read': {
      const { variable } = expression;
      const name = emitter.names.of(variable);
      return variable.dtype ? valueOf(name, variable.dtype) : atom(name, emitter.typeOf(variable));
    }
    case 'input':
      return atom(expression.input.code, numberTypeOf(expression.input.range));
    case 'extent':
      return atom(extentText(emitter, expression.storage, expression.axis), 'long long');
    case 'operator':
      return (expression.type === 'boolean' ? emitTest : emitNumber)(emitter, expression);
    case 'warp':
      return emitWarp(emitter, expression);
    case 'random': {
      const state = emitter.constant(
        'random_state',
        (name) => `unsigned long long ${name} = js::seed();`,
      );
      const type = numberTypeOf(rangeOf(expression));
      return call(`js::random<${type}>`, [state], type);
    }
    case 'log':
      return emitLog(emitter, expression);
    default:
      return call(expression.kind === 'barrier' ? '__syncthreads' : '__threadfence', [], 'bool');
  }
}
