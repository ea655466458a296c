// A .npy file is a magic string, a version, the length of a Python dict, that dict and the elements.
import { hasCode, outOfRange, show, unsupportedDType } from '../common/errors.js';
import type { Steps } from '../common/steps.js';
import { unnest } from '../views/composites.js';
import { type DescrEntry, describeDType, readDescr } from '../views/descr.js';
import { alignUp, type ElementType } from '../views/dtype.js';
import { sizeOf } from '../views/layout.js';
import { HeaderError } from './errors.js';
import type { InputFile } from './input-file.js';
import { type Literal, parseLiteral, stringLiteral, tupleLiteral } from './python-literal.js';
import { maxRank, type StoredArray, storedShape } from './stored-array.js';

const magic = Buffer.from('\x93NUMPY', 'latin1');
const versions: Record<string, { lengthBytes: number; encoding: BufferEncoding }> = {
  '1.0': { lengthBytes: 2, encoding: 'latin1' },
  '2.0': { lengthBytes: 4, encoding: 'latin1' },
  '3.0': { lengthBytes: 4, encoding: 'utf8' },
};
/** The header's length follows the magic string and the two bytes of the version. */
const lengthOffset = magic.length + 2;
const dataAlignment = 64;
/** Far more than the widest record needs. It bounds what a damaged length can allocate. */
const maxHeaderBytes = 2 * 2 ** 20;

/** Every typestr in a descr. */
function typestrsIn(descr: unknown): string[] {
  if (!Array.isArray(descr)) return typeof descr === 'string' ? [descr] : [];
  return descr.flatMap((entry) => (Array.isArray(entry) ? typestrsIn(entry[1]) : []));
}

function typeOf(path: string, descr: Literal | undefined): ElementType {
  for (const typestr of typestrsIn(descr)) {
    if (/^[<>|=]?O\d*$/.test(typestr)) {
      const advice = 'Convert them to numbers or strings with astype(), and save them again';
      throw unsupportedDType(`'${path}' holds pickled Python objects. ${advice}`);
    }
    if (/^[<>=](f1[26]|c24|c32)$/.test(typestr)) {
      const advice = 'Convert them with astype(), and save them again';
      throw unsupportedDType(`'${path}' holds long doubles, which CUDA lacks. ${advice}`);
    }
  }
  try {
    return readDescr(descr);
  } catch (error) {
    if (!hasCode(error, 'ERR_INVALID_ARG_TYPE', 'ERR_INVALID_ARG_VALUE', 'ERR_OUT_OF_RANGE')) {
      throw error;
    }
    throw new HeaderError(`its dtype is unknown. ${error.message}`);
  }
}

function parseHeader(path: string, text: string, position: number): StoredArray {
  const header = parseLiteral(text);
  const keys = header instanceof Map ? [...header.keys()].map(String).sort() : [];
  if (!(header instanceof Map) || keys.join() !== 'descr,fortran_order,shape') {
    throw new HeaderError('its header is not a dict of descr, fortran_order and shape');
  }
  const isFortranOrder = header.get('fortran_order');
  if (typeof isFortranOrder !== 'boolean') {
    throw new HeaderError(`its fortran_order is ${show(isFortranOrder)}, and not True or False`);
  }
  const type = typeOf(path, header.get('descr'));
  const shape = storedShape('its shape', header.get('shape'), type.itemSize);
  return { position, byteLength: sizeOf(shape) * type.itemSize, type, shape, isFortranOrder };
}

/** NumPy can append arrays to a file. Any other bytes after the first mean that its header is wrong. */
function* checkEnd(
  file: InputFile,
  { position, byteLength, shape, type }: StoredArray,
): Steps<void> {
  const what = `array of ${type.name} with shape [${shape.join(', ')}]`;
  const end = position + byteLength;
  file.checkReaches(`Its ${what}`, end);
  if (end === file.size) return;
  const next = yield* file.read(end, Math.min(magic.length, file.size - end));
  if (!next.equals(magic)) throw file.invalid(`${file.size - end} bytes follow its ${what}`);
}

/** Reads the header, and checks it against the file's size. */
export function* readNpyHeader(file: InputFile): Steps<StoredArray> {
  const { start } = file;
  if (!start.subarray(0, magic.length).equals(magic.subarray(0, start.length))) {
    throw file.unrecognized("it does not begin with NumPy's magic string");
  }
  file.checkReaches('Its version', lengthOffset);
  const version = start.subarray(magic.length, lengthOffset).join('.');
  const format = versions[version];
  if (!format) throw file.invalid(`its version is ${version}, and not 1.0, 2.0 or 3.0`);
  const offset = lengthOffset + format.lengthBytes;
  file.checkReaches("Its header's length", offset);
  const length = start.readUIntLE(lengthOffset, format.lengthBytes);
  file.checkReaches('Its header', offset + length);
  if (length > maxHeaderBytes) {
    throw file.invalid(`its header has ${length} bytes, and the limit is ${maxHeaderBytes}`);
  }
  const text = (yield* file.read(offset, length)).toString(format.encoding);
  const stored = file.parse(() => parseHeader(file.path, text, offset + length));
  yield* checkEnd(file, stored);
  return stored;
}

function descrLiteral(descr: DescrEntry[1]): string {
  if (typeof descr === 'string') return stringLiteral(descr);
  const entries = descr.map(([name, type, shape]) => {
    const label =
      typeof name === 'string' ? stringLiteral(name) : tupleLiteral(name.map(stringLiteral));
    return tupleLiteral([label, descrLiteral(type), ...(shape ? [tupleLiteral(shape)] : [])]);
  });
  return `[${entries.join(', ')}]`;
}

/** All that comes before the elements, which are in C order. Vectors become further axes. */
export function npyHeader(type: ElementType, outerShape: readonly number[]): Buffer {
  const { element, shape: inner } = unnest(type, 'and vectors');
  const shape = [...outerShape, ...inner];
  if (shape.length > maxRank)
    throw outOfRange('The rank of array', `at most ${maxRank}`, shape.length);
  if (element.key === 'bfloat16') {
    const advice = "Use saveSafetensors(), or save its bits with reinterpret('uint16')";
    throw unsupportedDType(`A .npy file cannot hold bfloat16. ${advice}`);
  }
  const { typestr, descr } = describeDType(element.dtype);
  const isRecord = descr.some(([name]) => name !== '');
  const spelled = descrLiteral(isRecord ? descr : typestr);
  const text = `{'descr': ${spelled}, 'fortran_order': False, 'shape': ${tupleLiteral(shape)}, }`;

  const [major, lengthBytes] = text.length + dataAlignment < 2 ** 16 ? [1, 2] : [2, 4];
  const offset = lengthOffset + lengthBytes;
  const header = Buffer.alloc(alignUp(offset + text.length + 1, dataAlignment), ' ');
  header.set([...magic, major, 0]);
  header.writeUIntLE(header.length - offset, lengthOffset, lengthBytes);
  header.write(text, offset);
  header.write('\n', header.length - 1);
  return header;
}
