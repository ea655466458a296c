// NumPy's descr would lose alignment, vectors, pointers and bfloat16, so dtypes have their own JSON.
import { arrayOf, pointer, structOf } from '../../views/composites.js';
import { type DType, elementType, type ElementType } from '../../views/dtype.js';

/** A dtype as JSON: its name if it has one, and otherwise its parts. */
export type SharedDType =
  | string
  | { readonly element: SharedDType; readonly length: number }
  | { readonly target: SharedDType; readonly const: boolean }
  | {
      readonly itemSize: number;
      readonly alignment: number;
      readonly members: readonly {
        readonly name: string;
        readonly title?: string | undefined;
        readonly offset: number;
        readonly dtype: SharedDType;
      }[];
    };

export function dtypeToJson(dtype: DType): SharedDType {
  if (typeof dtype === 'string') return dtype;
  if (dtype.kind === 'array') return { element: dtypeToJson(dtype.element), length: dtype.length };
  if (dtype.kind === 'pointer') return { target: dtypeToJson(dtype.target), const: dtype.const };
  const members = dtype.fields.map(({ name, title, offset }) => ({
    name,
    title,
    offset,
    dtype: dtypeToJson(dtype.members[name] as DType),
  }));
  return { itemSize: dtype.itemSize, alignment: dtype.alignment, members };
}

export function typeFromJson(json: SharedDType): ElementType {
  if (typeof json === 'string') return elementType('dtype', json);
  if ('element' in json) return arrayOf(typeFromJson(json.element), json.length);
  if ('target' in json) {
    return elementType('dtype', pointer(typeFromJson(json.target).dtype, { const: json.const }));
  }
  const { members, itemSize, alignment } = json;
  const placed = members.map(({ dtype, ...member }) => ({ ...member, type: typeFromJson(dtype) }));
  return structOf(placed, { itemSize, alignment });
}
