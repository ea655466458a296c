// A case is { name, signature, body, args, options?, grid?, block? }. Its arguments are plain
// values, with nested arrays for arrays. It may also have:
// - `reference`, which V8 runs in place of `body`;
// - `source`, the C++ of a kernel `run`, which takes the place of the translation;
// - `explain(parameter, index)`, which says where an element came from.
import { readSignature } from '../../dist/signature.js';
import { sourceOf as translated } from '../support.js';
import { elementsOf, encode, shapeOf } from './values.js';

export function sourceOf({ source, signature, body, options }) {
  return source ?? translated(signature, body, { ...options, name: 'run' });
}

export const launchOf = ({ grid = 1, block = 1 }) => ({ grid, block });

export function argumentsOf({ signature, args }) {
  return readSignature(signature).map((parameter, i) => ({
    ...parameter,
    value: args[i],
    shape: shapeOf(args[i], parameter.rank),
    bytes: encode(parameter.element, elementsOf(args[i], parameter.rank)),
  }));
}
