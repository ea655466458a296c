import type { FunctionDescription, LibraryDescription, Role } from '../api/description.js';
import type { Major } from '../api/index.js';
import { type Kind, parseType } from './c-type.js';
import { classify, type Passing, type Scalar, scalarOf } from './classify.js';
import { enumValues, type Facts, required } from './facts.js';

export interface FunctionPlan extends Pick<FunctionDescription, 'blocks' | 'nativeOnly'> {
  name: string;
  symbols: string[];
  sizerSymbols: string[];
  prototype: string;
  parameters: (Passing & { name: string; type: string })[];
  /** The status that a query returns for "not yet", or 0. */
  notReady: number;
  /** The type of the function's attribute value, for each value of its key. */
  attributeKinds: { key: number; kind: Kind }[];
}

export interface StructPlan {
  name: string;
  size: number;
  alignment: number;
  fields: ({ name: string; offset: number } & ({ scalar: Scalar } | { nested: string }))[];
}

/** Facts and description joined: all that the emitters need for one library in one major. */
export interface LibraryPlan {
  description: LibraryDescription;
  major: Major;
  facts: Facts;
  functions: FunctionPlan[];
  /** Each after those that it contains. */
  structs: StructPlan[];
}

function attributeKinds(
  facts: Facts,
  parameters: Record<string, string>,
  role: Role,
): FunctionPlan['attributeKinds'] {
  if (!('types' in role)) return [];
  const keys = enumValues(facts, required(parameters, role.key, 'parameter'));
  return Object.entries(role.types).map(([key, type]) => {
    const scalar = scalarOf(facts, parseType(type));
    if (!scalar) throw new Error(`The type of ${key} is not a scalar`);
    return { key: required(keys, key, 'enumerator'), kind: scalar.kind };
  });
}

function planFunction(
  library: LibraryDescription,
  major: Major,
  facts: Facts,
  name: string,
): FunctionPlan {
  const symbolsOf = (each: string): string[] => {
    const { olderSymbol } = required(library.functions, each, 'function');
    const { symbol } = required(facts.functions, each, 'function');
    return library.symbols?.(each, major) ?? (olderSymbol ? [symbol, olderSymbol] : [symbol]);
  };
  const { parameters: roles = {}, ...description } = required(library.functions, name, 'function');
  const { returns, parameters } = required(facts.functions, name, 'function');
  if (returns !== library.status) throw new Error(`${name} returns ${returns}, not a status`);
  for (const [parameter, role] of Object.entries(roles)) {
    required(parameters, parameter, `parameter of ${name}`);
    if ('count' in role && role.count) required(parameters, role.count, `parameter of ${name}`);
  }

  const declared = Object.entries(parameters).map(([parameter, type]) =>
    type.endsWith('*') ? type + parameter : `${type} ${parameter}`,
  );
  return {
    ...description,
    name,
    symbols: symbolsOf(name),
    sizerSymbols: Object.values(roles).flatMap((role) =>
      'sizedBy' in role ? symbolsOf(role.sizedBy) : [],
    ),
    prototype: `${returns} ${name}(${declared.join(', ')})`,
    parameters: Object.entries(parameters).map(([parameter, type]) => ({
      name: parameter,
      type,
      ...classify({ facts, functionName: name, parameters, roles }, parameter),
    })),
    notReady: description.notReady
      ? required(enumValues(facts, library.status), description.notReady, 'status')
      : 0,
    attributeKinds: Object.values(roles).flatMap((role) => attributeKinds(facts, parameters, role)),
  };
}

function planStructs(facts: Facts): StructPlan[] {
  const plans = new Map<string, StructPlan>();
  const visit = (name: string): boolean => {
    const type = facts.types[name];
    if (type?.kind !== 'struct') return false;
    const fields = Object.entries(type.fields)
      // Reserved fields have to stay zero.
      .filter(([field]) => !field.startsWith('reserved'))
      .map(([field, { type: spelling, offset }]) => {
        const scalar = scalarOf(facts, parseType(spelling));
        if (scalar) return { name: field, offset, scalar };
        if (visit(spelling)) return { name: field, offset, nested: spelling };
        throw new Error(`${name}: cannot tell how to pass the field "${spelling} ${field}"`);
      });
    plans.set(name, { name, size: type.size, alignment: type.alignment, fields });
    return true;
  };
  Object.keys(facts.types).forEach(visit);
  return [...plans.values()];
}

export function planLibrary(
  description: LibraryDescription,
  major: Major,
  facts: Facts,
): LibraryPlan {
  return {
    description,
    major,
    facts,
    functions: Object.keys(description.functions).map((name) =>
      planFunction(description, major, facts, name),
    ),
    structs: planStructs(facts),
  };
}

/**
 * The plain entry points call a function by name in either addon, so that name has to have one
 * JavaScript signature in both.
 */
export function checkInterchangeable(plain: LibraryPlan, other: LibraryPlan): void {
  const signature = (plan: FunctionPlan): string =>
    plan.parameters.map(({ input, output }) => `${input} ${output}`).join();
  for (const plan of plain.functions) {
    const twin = other.functions.find(({ name }) => name === plan.name);
    if (twin && signature(twin) !== signature(plan)) {
      throw new Error(`${plan.name} differs between CUDA ${other.major} and ${plain.major}`);
    }
  }
}
