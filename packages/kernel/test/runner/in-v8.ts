// Runs a case as JavaScript. An array converts what is stored as a typed array does, and notes an
// index that is out of range.
import { readSignature } from '../../dist/signature.js';
import { launchOf } from './case.js';
import { elementsOf, storing, zeroOf } from './values.js';

function converting(contents, convert, outside) {
  const isOutside = (key) => typeof key === 'string' && !(key in contents);
  return new Proxy(contents, {
    get: (_, key) => (isOutside(key) ? outside() : contents[key]),
    set(_, key, value) {
      if (isOutside(key)) outside();
      else contents[key] = convert(value, key);
      return true;
    },
  });
}

function stored(layout, rank, value, fail) {
  if (rank === 0 && layout.kind === 'scalar') return storing[layout.dtype](value);
  if (rank === 0 && layout.kind === 'struct') {
    const convert = (each, name) => stored(layout.members.get(name), 0, each, fail);
    const fields = [...layout.members.keys()].map((name) => [name, convert(value[name], name)]);
    return converting(Object.fromEntries(fields), convert, fail);
  }
  const [item, left] = rank > 0 ? [layout, rank - 1] : [layout.element, 0];
  const convert = (each) => stored(item, left, each, fail);
  const items = Array.from(value, convert);
  items.shape = [items.length, ...(left > 0 && items.length > 0 ? items[0].shape : [])];
  return converting(items, convert, () => {
    fail();
    if (left > 0) return convert([]);
    return /float/.test(item.kind === 'scalar' && item.dtype) ? Number.NaN : zeroOf(item);
  });
}

function plain(value) {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return Array.from(value, plain);
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, plain(each)]));
}

export function runInV8(testCase) {
  const { signature, body, reference = body, args, options } = testCase;
  const { grid, block } = launchOf(testCase);
  let failure = '';
  const fail = () => void (failure = 'ERR_OUT_OF_BOUNDS');
  const parameters = readSignature(signature);
  const given = parameters.map(({ element, rank }, i) => stored(element, rank, args[i], fail));
  const local = (dtype, size) => {
    const [[{ element }], shape] = [readSignature([dtype]), [size].flat()];
    const zeros = shape.reduceRight((item, length) => Array(length).fill(item), zeroOf(element));
    return stored(element, shape.length, zeros, fail);
  };
  for (let index = 0; index < grid * block; index++) {
    const gpu = {
      index,
      stride: grid * block,
      threadIdx: { x: index % block, y: 0, z: 0 },
      blockIdx: { x: Math.floor(index / block), y: 0, z: 0 },
      blockDim: { x: block, y: 1, z: 1 },
      gridDim: { x: grid, y: 1, z: 1 },
      imports: options?.imports,
      local,
    };
    reference(gpu, ...given);
  }
  const arrays = parameters.map(({ rank, isConst }, i) =>
    isConst ? [] : elementsOf(plain(given[i]), rank),
  );
  return { arrays, failure };
}
