import { outOfRange } from '../common/errors.js';
import { isChecks, type Parameter, parsePointer, showParameters } from '../compiler/parameter.js';
import { type ElementType, findElementType } from '../views/dtype.js';
import { type Scalar, scalars } from '../views/scalar.js';

/** CUDA's limit on the bytes of a kernel's parameters. */
const mostParameterBytes = 32764;

/** How one argument is checked and where it is written. All have one shape, for speed. */
export interface Slot {
  readonly parameter: Parameter;
  /** What errors call it. */
  readonly what: string;
  readonly offset: number;
  readonly size: number;
  /** How many in a row, from this one on, take the same and have no gaps. */
  alike: number;
  /** Set if it takes a number, a bigint or a boolean. */
  readonly scalar: Scalar | undefined;
  /** Set if it takes memory. */
  readonly pointer: { readonly target: string; readonly isConst: boolean } | undefined;
  /** What the address of that memory must be a multiple of. */
  readonly targetAlignment: number;
  /** It takes memory that is not `const`. */
  readonly isWrite: boolean;
  /** Set if it is a span: the slot of the pointer inside it. */
  readonly data: Slot | undefined;
  /** The type of the last array that fitted, so that the next of its kind costs one comparison. */
  fitted: object | null;
  /** The size of the float that it is, or else 0. */
  readonly floatSize: number;
  /** The small whole numbers that are written as they are: none, if this is no integer. */
  readonly lowestPlain: number;
  readonly highestPlain: number;
}

/** A signature, prepared for launching. */
export interface Plan {
  /** The kernel with its signature, for errors. */
  readonly description: string;
  /** One for each argument. */
  readonly slots: readonly Slot[];
  /** The `cuda_ts::checks` that follows them, if there is one. */
  readonly checks: Slot | undefined;
  /** Into our own buffer. Unless it is packed, the driver copies each value to its real place. */
  readonly offsets: readonly number[];
  /** The length of all the parameters if the offsets are the driver's, and otherwise 0. */
  readonly packedLength: number;
  /** Up to the end of the last. */
  readonly byteLength: number;
  /** Whether some argument is an object, which has to be read before any is written. */
  readonly takesObjects: boolean;
}

/** The type in which a struct or vector argument is written, if its fields are known. */
export function layoutOf({ layout, type }: Parameter): ElementType | undefined {
  return layout ?? (type === 'struct' ? undefined : findElementType(type));
}

function slotAt(offset: number, parameter: Parameter, what: string): Slot {
  const { type, size, span } = parameter;
  const scalar = scalars.get(type);
  const isInteger = scalar?.kind === 'integer';
  // PTX and the driver seldom tell a pointer from other 8-byte values.
  const mayPoint = size === 8 && ['integer64', 'unknown', 'unknown*'].includes(type);
  const pointer = parsePointer(mayPoint ? 'void*' : type);
  // What each launch reads comes first, to share cache lines. The `| 0` keeps V8 from boxing a number.
  return {
    fitted: null,
    alike: 1,
    offset: offset | 0,
    isWrite: pointer?.isConst === false,
    size: size | 0,
    floatSize: scalar?.kind === 'float' ? size | 0 : 0,
    lowestPlain: isInteger ? Math.max(scalar.lowest, -(2 ** 30)) | 0 : 0,
    highestPlain: isInteger ? Math.min(scalar.highest, 2 ** 30 - 1) | 0 : -1,
    parameter,
    what,
    scalar,
    pointer,
    targetAlignment: parameter.targetAlignment ?? findElementType(pointer?.target)?.alignment ?? 1,
    data: span && slotAt(offset + span.dataOffset, span.data, what),
  };
}

function continues(slot: Slot, next: Slot): boolean {
  const [a, b] = [slot.parameter, next.parameter];
  const isSame =
    a.type === b.type && a.size === b.size && a.layout === b.layout && a.declared === b.declared;
  const pointsAlike = a.targetSize === b.targetSize && a.targetAlignment === b.targetAlignment;
  return isSame && pointsAlike && next.offset === slot.offset + slot.size;
}

/** Whether it takes a struct or a vector. */
export function takesObject({ scalar, pointer, data }: Slot): boolean {
  return !scalar && !pointer && !data;
}

/** `places` are the driver's, if the arguments are to go in one piece. They count only if they fit. */
export function planLaunch(
  name: string,
  parameters: readonly Parameter[],
  places: readonly { offset: number; size: number }[],
): Plan {
  const total = parameters.reduce((sum, { size }) => sum + size, 0);
  if (total > mostParameterBytes) {
    throw outOfRange(`The size of ${name}'s parameters`, `at most ${mostParameterBytes}`, total);
  }
  const fits = ({ offset, size }: (typeof places)[number], i: number): boolean =>
    size === parameters[i]?.size && offset + size <= mostParameterBytes;
  const isPacked = places.length === parameters.length && places.every(fits);
  let end = 0;
  const slots = parameters.map((parameter, i) => {
    const offset = isPacked ? (places[i]?.offset as number) : end;
    end = (offset + parameter.size) | 0;
    const owner = parameter.name ? `Parameter ${parameter.name} of ${name}` : name;
    return slotAt(offset, parameter, `${owner}: argument ${i + 1} (${parameter.type})`);
  });
  const offsets = slots.map(({ offset }) => offset);
  const checks = isChecks(parameters.at(-1)) ? slots.pop() : undefined;
  for (let i = slots.length - 2; i >= 0; i--) {
    const [slot, next] = [slots[i] as Slot, slots[i + 1] as Slot];
    if (continues(slot, next)) slot.alike += next.alike;
  }
  return {
    description: name + showParameters(slots.map(({ parameter }) => parameter)),
    slots,
    checks,
    offsets,
    packedLength: isPacked ? end : 0,
    byteLength: end,
    takesObjects: slots.some(takesObject),
  };
}
