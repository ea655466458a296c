import type { Role } from '../api/description.js';
import { builtinKinds, type CType, type Kind, parseType } from './c-type.js';
import { type EnumFacts, enumValues, type Facts, required } from './facts.js';

/** How one C scalar crosses into JavaScript and back. */
export interface Scalar {
  kind: Kind;
  input: string;
  output: string;
}

/** How one parameter is passed. It is an argument, an output, or neither (a count). */
export interface Passing {
  /** Its class in native/call/parameters.h. */
  native: string;
  input?: string;
  output?: string;
}

/** What a parameter's classification can depend on. */
export interface Surroundings {
  facts: Facts;
  functionName: string;
  /** C types by parameter name. */
  parameters: Record<string, string>;
  roles: Record<string, Role>;
}

const address: Scalar = { kind: 'Address', input: 'bigint | null', output: 'bigint' };

function numeric(kind: Kind): Scalar {
  if (kind === 'Int64' || kind === 'Uint64') {
    return { kind, input: 'bigint | number', output: 'bigint' };
  }
  return { kind, input: kind === 'Size' ? 'number | bigint' : 'number', output: 'number' };
}

function enumKind({ values, size }: EnumFacts): Kind {
  if (size !== 4) throw new Error(`An enum of ${size} bytes is not supported`);
  return Object.values(values).some((value) => value >= 2 ** 31) ? 'Uint32' : 'Int32';
}

/** The scalar that a type is, if it is one. Any pointer is an address. */
export function scalarOf(facts: Facts, { base, pointers, isArray }: CType): Scalar | undefined {
  if (isArray) return undefined;
  if (pointers > 0) return address;
  const builtin = builtinKinds[base];
  if (builtin) return numeric(builtin);
  const type = facts.types[base];
  switch (type?.kind) {
    case 'alias':
      return base === 'CUdeviceptr' ? address : scalarOf(facts, parseType(type.type));
    case 'handle':
      return { kind: 'Address', input: `${base} | null`, output: base };
    case 'enum':
      return { kind: enumKind(type), input: base, output: base };
    default:
      return undefined;
  }
}

export function attributeTableName(functionName: string): string {
  return `k_${functionName}_types`;
}

function byType(facts: Facts, type: CType): Passing | undefined {
  const { base, isConst, pointers } = type;
  if (pointers === 0) {
    const scalar = scalarOf(facts, type);
    const native = base === 'CUstream' ? 'InStream' : `In<k${scalar?.kind}>`;
    return scalar && { native, input: scalar.input };
  }
  if (base === 'char') {
    if (!isConst) return undefined;
    return pointers === 1
      ? { native: 'InText<false>', input: 'string' }
      : { native: 'OutBorrowedText', output: 'string' };
  }
  if (facts.types[base]?.kind === 'struct') {
    return isConst && pointers === 1 ? { native: `InRecord<k_${base}>`, input: base } : undefined;
  }
  const pointee = isConst ? undefined : scalarOf(facts, { ...type, pointers: pointers - 1 });
  return pointee && { native: `Out<k${pointee.kind}>`, output: pointee.output };
}

function byRole(around: Surroundings, type: CType, role: Role): Passing | undefined {
  const pointee = scalarOf(around.facts, { ...type, pointers: type.pointers - 1 });
  const position = (name: string): number => {
    required(around.parameters, name, 'parameter');
    return Object.keys(around.parameters).indexOf(name);
  };
  switch (role.role) {
    case 'in':
      return pointee && { native: `InByPointer<k${pointee.kind}>`, input: pointee.input };
    case 'outEvenOnFailure':
      return pointee && { native: 'OutEvenOnFailure', output: pointee.output };
    case 'optionalString':
      return { native: 'InText<true>', input: 'string | null' };
    case 'keptString':
      return { native: 'InKeptText', input: 'string | null' };
    case 'array': {
      if (type.base === 'char' && type.pointers === 2) {
        return { native: 'InTextArray', input: 'readonly string[]' };
      }
      const refused = (role.refuses ?? []).map(
        (name) => `, ${required(enumValues(around.facts, type.base), name, 'enumerator')}`,
      );
      const native = `InArray<k${pointee?.kind}${refused.join('')}>`;
      return pointee && { native, input: `readonly (${pointee.input})[]` };
    }
    case 'bytes':
      return { native: 'InBytes', input: 'Bytes' };
    case 'hostRead':
    case 'hostWrite':
      return {
        native: `HostMemory<${role.role === 'hostWrite'}, ${position(role.length)}>`,
        input: 'Bytes | bigint',
      };
    case 'address':
      return { native: 'In<kAddress>', input: address.input };
    case 'fetchedBytes':
      return { native: 'Fetched<false>', output: 'Uint8Array' };
    case 'fetchedText':
      return { native: 'Fetched<true>', output: 'string' };
    case 'textBuffer':
      return { native: `OutTextBuffer<${role.capacity}>`, output: 'string' };
    case 'attributeIn':
    case 'attributeOut': {
      const table = `<${attributeTableName(around.functionName)}, ${position(role.key)}>`;
      return role.role === 'attributeIn'
        ? { native: `InAttribute${table}`, input: 'number | bigint' }
        : { native: `OutAttribute${table}`, output: 'number | bigint' };
    }
  }
}

/** Decides how a parameter is passed, or throws: a wrong guess would corrupt memory. */
export function classify(around: Surroundings, name: string): Passing {
  const spelling = required(around.parameters, name, 'parameter');
  const type = parseType(spelling);
  const role = around.roles[name];
  const counted = Object.keys(around.parameters).flatMap((sibling, position) => {
    const siblingRole = around.roles[sibling];
    return siblingRole && 'count' in siblingRole && siblingRole.count === name ? [position] : [];
  });

  let passing: Passing | undefined;
  if (counted.length > 0) {
    const count = type.pointers === 0 ? scalarOf(around.facts, type) : undefined;
    passing = count && { native: `Count<k${count.kind}, ${counted.join(', ')}>` };
  } else if (role) {
    passing = type.pointers > 0 ? byRole(around, type, role) : undefined;
  } else {
    passing = byType(around.facts, type);
  }
  if (!passing) {
    throw new Error(`${around.functionName}: cannot tell how to pass "${spelling} ${name}"`);
  }
  return passing;
}
