// NumPy's spelling of a type without fields: a byte order, a letter and a size, as in '<f4'.
import { withCode } from '../common/errors.js';
import type { ElementType, NumPyName } from './dtype.js';
import { type Scalar, scalars } from './scalar.js';

const families: Record<string, string> = { i: 'int', u: 'uint', f: 'float', c: 'complex' };
const grammar = /^([<>|=])([a-zA-Z])([1-9]\d{0,14})(\[\d*(?:[YMWDhms]|[munpfa]s)\])?$/;

function naming(name: string): Pick<ElementType, 'dtype' | 'name' | 'key'> {
  return { dtype: name as NumPyName, name, key: name };
}

function beyondCuda(letter: string, size: number, unit: string): ElementType | undefined {
  if (/[Mm]/.test(letter) && size === 8) {
    const scalar = scalars.get('int64') as Scalar;
    return { form: 'scalar', ...naming(`<${letter}8${unit}`), itemSize: 8, alignment: 8, scalar };
  }
  if (unit || !/[SVU]/.test(letter)) return undefined;
  return letter === 'U'
    ? { form: 'text', ...naming(`<U${size}`), itemSize: 4 * size, alignment: 4 }
    : { form: 'bytes', ...naming(`|${letter}${size}`), itemSize: size, alignment: 1 };
}

/** `named` has the types that CUDA shares with NumPy, under our names. */
export function resolveTypestr(
  typestr: string,
  named: ReadonlyMap<string, ElementType>,
): ElementType | undefined {
  const [, order, letter, digits, unit = ''] = grammar.exec(typestr) ?? [];
  if (letter === undefined) return undefined;
  const size = Number(digits);
  const name = letter === 'b' && size === 1 ? 'bool' : `${families[letter]}${8 * size}`;
  const native = named.get(name + unit) ?? beyondCuda(letter, size, unit);
  if (!native || order !== '>' || native.alignment === 1) return native;
  const { itemSize, alignment } = native;
  const word = letter === 'c' ? size / 2 : alignment;
  return { form: 'swapped', ...naming(typestr), itemSize, alignment, native, word };
}

/** A struct is raw bytes here: only a `descr` can say more. */
export function typestrOf({ dtype, key, itemSize }: ElementType): string {
  if (typeof dtype !== 'string' && dtype.kind !== 'pointer') return `|V${itemSize}`;
  if (key === 'bfloat16') {
    const message =
      "NumPy has no bfloat16. Use toDLPack(), or pass its bits with reinterpret('uint16')";
    throw withCode('ERR_UNSUPPORTED_DTYPE', new TypeError(message));
  }
  return grammar.test(key) ? key : `${itemSize === 1 ? '|' : '<'}${key[0]}${itemSize}`;
}
