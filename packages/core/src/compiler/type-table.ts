// The C++ types of a piece of code: how they are stored, and the dtypes that they stand for.
import { hashOf } from '../common/digest.js';
import { show, withCode } from '../common/errors.js';
import { arrayOf, pointerTo, structOf } from '../views/composites.js';
import { type DType, elementType, type ElementType } from '../views/dtype.js';
import { normalizeName } from './names.js';
import type { Parameter, StoredType } from './parameter.js';

export interface StoredStruct {
  /** A short name for errors. */
  readonly label: string;
  readonly itemSize: number;
  readonly alignment: number;
  readonly members: readonly StoredMember[];
}

export interface StoredMember {
  readonly name: string;
  readonly offset: number;
  readonly type: StoredType;
}

/** A name can come twice, with different types, from linked units or a fatbin's architectures. */
type Named = readonly (readonly [string, StoredType])[];

/** It is plain JSON. */
export interface TypeTable {
  /** By a hash of their contents, so that tables merge without renumbering. */
  readonly structs: Readonly<Record<string, StoredStruct>>;
  /** The structs, by their names in C++. */
  readonly names: Named;
  /** By symbol. */
  readonly variables: Named;
}

function distinct(pairs: Named): Named {
  return [...new Map(pairs.map((pair) => [JSON.stringify(pair), pair])).values()];
}

export function mergeTypes(all: readonly { readonly types?: TypeTable | undefined }[]): TypeTable {
  const tables = all.flatMap(({ types }) => types ?? []);
  return {
    structs: Object.fromEntries(tables.flatMap(({ structs }) => Object.entries(structs))),
    names: distinct(tables.flatMap(({ names }) => names)),
    variables: distinct(tables.flatMap(({ variables }) => variables)),
  };
}

/** Adds it to the `structs` of a table. */
export function storeStruct(
  structs: Record<string, StoredStruct>,
  struct: StoredStruct,
): StoredType {
  const id = hashOf(JSON.stringify(struct)).slice(0, 16);
  structs[id] = struct;
  return { struct: id };
}

/** A table in which these names lead to these dtypes. */
export function tableOf(named: readonly (readonly [string, DType])[]): TypeTable {
  const structs: Record<string, StoredStruct> = {};
  function store(type: ElementType): StoredType {
    const { dtype, itemSize, alignment, label = type.name } = type;
    if (typeof dtype === 'string') return type.eitherSign ? { eitherSign: dtype } : dtype;
    if (type.form === 'sequence') return { element: store(type.element), length: type.length };
    if (type.form === 'pointer') return { target: store(type.target), isConst: type.isConst };
    const members = (type.form === 'struct' ? type.members : []).map((member) => {
      return { name: member.name, offset: member.offset, type: store(member.type) };
    });
    return storeStruct(structs, { label, itemSize, alignment, members });
  }
  const names = named.map(([name, dtype]) => [name, store(elementType(name, dtype))] as const);
  return { structs, names, variables: [] };
}

/** So that a struct is the same object wherever it turns up. */
const resolved = new WeakMap<StoredStruct, ElementType>();

export function resolveType(table: TypeTable | undefined, type: StoredType): ElementType {
  if (typeof type === 'string') return elementType('A stored type', type);
  if ('eitherSign' in type) return { ...resolveType(table, type.eitherSign), eitherSign: true };
  if ('element' in type) return arrayOf(resolveType(table, type.element), type.length);
  if ('target' in type) return pointerTo(resolveType(table, type.target), type.isConst);
  const stored = table?.structs[type.struct] as StoredStruct;
  let struct = resolved.get(stored);
  if (!struct) {
    const { label, itemSize, alignment } = stored;
    const members = stored.members.map((each) => ({
      ...each,
      type: resolveType(table, each.type),
    }));
    resolved.set(stored, (struct = structOf(members, { itemSize, alignment }, label)));
  }
  return struct;
}

/** Gives a parameter the layout of the struct that it is or points to. */
export function withLayout(table: TypeTable | undefined, parameter: Parameter): Parameter {
  const { stored, span } = parameter;
  if (!stored) return parameter;
  const layout = resolveType(table, stored);
  const data = span && { span: { ...span, data: withLayout(table, span.data) } };
  return Object.assign({}, parameter, { layout, declared: layout }, data);
}

/** The structs of a kernel's parameters, as text that is equal if their layouts are. */
export function showStructs(
  table: TypeTable | undefined,
  parameters: readonly Parameter[],
): string {
  const structs = parameters.flatMap((parameter) => {
    const { layout, span } = withLayout(table, parameter);
    return [layout?.key, span?.data.layout?.key, span?.policy].flatMap((each) => each ?? []);
  });
  return structs.length > 0 ? ` with ${structs.join(', ')}` : '';
}

/** The structs that go by a name. It may leave out namespaces, if no struct has just that name. */
export function structsNamed(table: TypeTable | undefined, name: string): ElementType[] {
  const wanted = normalizeName(name);
  const names = table?.names ?? [];
  const exact = names.filter(([each]) => normalizeName(each) === wanted);
  const inner = names.filter(([each]) => normalizeName(each).endsWith(`::${wanted}`));
  const types = (exact.length > 0 ? exact : inner).map(([, type]) => resolveType(table, type));
  return [...new Map(types.map((type) => [type.key, type])).values()];
}

export function findStruct(table: TypeTable | undefined, name: string): ElementType {
  const [only, another] = structsNamed(table, name);
  if (only && !another) return only;
  const names = [...new Set(table?.names.map(([each]) => each))].sort().join(', ');
  const message = only
    ? `${show(name)} stands for different structs, from several namespaces, files or architectures. The code has ${names}`
    : `There is no struct ${show(name)}. The code has ${names || 'none that are known'}. ` +
      "A struct is known if a kernel's parameter or a variable in CUDA C++ has it or points to it";
  throw withCode('ERR_TYPE_NOT_FOUND', new RangeError(message));
}
