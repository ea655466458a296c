// Where things lie in a DLManagedTensorVersioned, and DLPack's numbers for devices and dtypes.
import { withCode } from '../common/errors.js';
import { arrayOf } from './composites.js';
import { type ElementType, findElementType } from './dtype.js';

export const offsets = {
  major: 0,
  minor: 4,
  flags: 24,
  data: 32,
  deviceType: 40,
  deviceId: 44,
  rank: 48,
  code: 52,
  bits: 53,
  lanes: 54,
  shape: 56,
  strides: 64,
  byteOffset: 72,
  end: 80,
};

export const readOnlyFlag = 1;

export const deviceTypes = { host: 1, device: 2, pinned: 3, managed: 13 };

/** By type code. */
const families = ['int', 'uint', 'float', undefined, 'bfloat', 'complex', 'bool'];

function unsupported(message: string): TypeError {
  return withCode('ERR_UNSUPPORTED_DTYPE', new TypeError(message));
}

export function typeFromCode(code: number, bits: number, lanes: number): ElementType {
  const name = `${families[code]}${bits}`;
  const element = findElementType(name === 'bool8' ? 'bool' : name);
  if (!element || lanes === 0) {
    throw unsupported(`There is no dtype for DLPack's code ${code}, ${bits} bits, ${lanes} lanes`);
  }
  return lanes === 1 ? element : (findElementType(`${name}x${lanes}`) ?? arrayOf(element, lanes));
}

export function codeOf({ key, name }: ElementType): number {
  const code = families.indexOf(/^([a-z]+)\d*$/.exec(key)?.[1] ?? '');
  if (code >= 0) return code;
  throw unsupported(
    `DLPack cannot describe ${name}. Export each field(), or use one of the array interfaces`,
  );
}
