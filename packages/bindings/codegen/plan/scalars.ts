import type { PointerMode, ScalarRole } from '../../api/roles.js';
import { inner } from '../c-type.js';
import { required, valueOf } from '../facts.js';
import { type PointerModePlan, type ScalarStep, sizeOf } from './model.js';
import type { Shapes } from './shapes.js';
import type { Siblings } from './siblings.js';

/** The size of a double complex, which is the most that a library reads for an untyped scalar. */
const largestScalar = 16;

function planMode({ facts }: Shapes, siblings: Siblings, mode: PointerMode): PointerModePlan {
  const value = (name: string): number => {
    const found = valueOf(facts, name);
    if (found === undefined) throw new Error(`There is no constant named ${name}`);
    return found;
  };
  const symbolOf = (getter: string): string => {
    const { symbol, parameters } = required(facts.functions, getter, 'function');
    const types = Object.values(parameters);
    if (types[0] !== siblings.spelling(mode.handle) || types.length !== (mode.attribute ? 5 : 2)) {
      throw new Error(`${getter} cannot tell its pointer mode`);
    }
    return symbol;
  };
  return {
    getter: mode.getter && symbolOf(mode.getter),
    handle: siblings.offset(mode.handle),
    attribute: mode.attribute === undefined ? undefined : value(mode.attribute),
    typeAttribute: mode.typeAttribute === undefined ? undefined : value(mode.typeAttribute),
    host: mode.host.map(value),
  };
}

export function planScalar(
  shapes: Shapes,
  siblings: Siblings,
  name: string,
  { mode, returned, typedBy = '', length = 1 }: ScalarRole,
): ScalarStep {
  const type = inner(siblings.type(name));
  const isTyped = type.base !== 'void' && shapes.facts.types[type.base]?.kind !== 'opaque';
  const shape = isTyped ? shapes.of(type) : undefined;
  const isValue = length === 1 && (type.isConst || returned);
  const exactSize = shape ? sizeOf(shape) : type.base === '__half' ? 2 : undefined;
  const size = length * (exactSize ?? largestScalar);
  const typing = [`${name}Type`, typedBy].find((each) => each in siblings.declared);
  return {
    is: 'scalar',
    offset: siblings.offset(name),
    shape: isValue ? shape : undefined,
    size,
    leastSize: exactSize ? size : 1,
    isWritten: !type.isConst,
    typedBy: exactSize ? undefined : siblings.maybePlace(typing),
    mode: mode && planMode(shapes, siblings, mode),
  };
}
