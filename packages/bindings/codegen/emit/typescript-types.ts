import {
  argumentsOf,
  type FunctionPlan,
  type Member,
  outputsOf,
  type RecordPlan,
  type Shape,
  type Step,
  type VariantShape,
} from '../plan/model.js';

/** As JavaScript gives a value, or as it gets one. */
export type Side = 'input' | 'output';

const reservedWords = new Set(['function', 'default', 'in', 'new']);

const grouped = (type: string): string => (/[|>]/.test(type) ? `(${type})` : type);
const orNull = (type: string, optional = false): string => (optional ? `${type} | null` : type);

function many(element: Shape, side: Side): string {
  if (element.is === 'char') return 'string';
  if (element.is === 'code') return 'Bytes | string';
  if (element.is === 'byte') return side === 'input' ? 'Bytes' : 'Uint8Array<ArrayBuffer>';
  const type = typeOf(element, side);
  if (side === 'output') return `${grouped(type)}[]`;
  return element.is === 'scalar' ? `ArrayLike<${type}>` : `readonly ${grouped(type)}[]`;
}

type ArrayShape = Shape & { is: 'array' };

const isTuple = ({ of, length, until }: ArrayShape): boolean =>
  of.is === 'scalar' && length <= 4 && until === undefined;

function tuple({ of, length }: ArrayShape, side: Side): string {
  return `${side === 'input' ? 'readonly ' : ''}[${Array(length).fill(typeOf(of, side)).join(', ')}]`;
}

export function typeOf(shape: Shape, side: Side): string {
  switch (shape.is) {
    case 'scalar':
      return shape[side];
    case 'text':
      return orNull('string', shape.optional && side === 'input');
    case 'pointer':
      return orNull(typeOf(shape.to, side), shape.optional);
    case 'array':
      return isTuple(shape) ? tuple(shape, side) : many(shape.of, side);
    case 'record':
      if (shape.name.includes('::')) return recordBody(shape.record, side);
      return side === 'input' ? `${shape.name}.Init` : shape.name;
    case 'variant':
      return `${variantTable(shape, side)}[Key]`;
    default:
      return 'number';
  }
}

function variantTable({ cases }: VariantShape, side: Side): string {
  return `{ ${cases.map(({ key, shape }) => `${key}: ${typeOf(shape, side)}`).join('; ')} }`;
}

export function memberType(member: Member, side: Side): string {
  switch (member.is) {
    case 'plain':
      return typeOf(member.shape, side);
    case 'list':
      return orNull(many(member.of, side), member.optional && side === 'input');
    case 'kernelArguments':
      return side === 'input' ? 'KernelArguments' : 'Uint8Array<ArrayBuffer>[] | bigint';
    case 'callback':
      return `${member.signature.name} | NativeCallback`;
    case 'sizeFunction':
      return '((blockSize: number) => number) | null';
    case 'cancelFlag':
      return 'Int32Array';
  }
}

/** `isAbsent` tells the fields that a library of another major does not return. */
export function recordBody(
  { fields, union }: RecordPlan,
  side: Side,
  isAbsent: (field: string) => boolean = () => false,
): string {
  const line = (member: Member, optional: boolean): string =>
    `${member.name}${optional ? '?' : ''}: ${memberType(member, side)};`;
  const isInput = (member: Member): boolean => member.is !== 'list' || member.use !== 'output';
  const lines = [
    ...(side === 'input'
      ? fields.filter(isInput).map((field) => line(field, !('required' in field)))
      : fields.map((field) => line(field, isAbsent(field.name)))),
    ...(union?.members ?? []).map((member) => line(member, true)),
  ];
  return lines.length > 0 ? `{ ${lines.join(' ')} }` : '{ [field: string]: never }';
}

/**
 * For a returned struct, what each value of its key says about its union, so that checking the key
 * narrows the type.
 */
export function narrowings({ fields, union }: RecordPlan): string | undefined {
  const [keyed] = fields.flatMap((field) => {
    const inner = field.is === 'plain' && field.shape.is === 'record' && field.shape.record.union;
    return inner && field.key ? [{ field: field.name, key: field.key, union: inner }] : [];
  });
  const {
    key,
    choices = [],
    members = [],
  } = keyed ? { ...keyed.union, key: keyed.key } : (union ?? {});
  const selector = fields.findLast((field) => field.is === 'plain' && field.offset === key?.offset);
  if (!selector || choices.length === 0) return undefined;
  const cases = choices.map((choice) => {
    const member = members[choice.member] as Member;
    const present = `${member.name}: ${memberType(member, 'output')}`;
    return `{ ${selector.name}: ${choice.key}; ${keyed ? `${keyed.field}: { ${present} }` : present} }`;
  });
  const others = `Exclude<${memberType(selector, 'output')}, ${choices.map((each) => each.key).join(' | ')}>`;
  return [...cases, `{ ${selector.name}: ${others} }`].join(' | ');
}

function stepType(step: Step, side: Side): string {
  switch (step.is) {
    case 'passed':
      return memberType(step.member, side);
    case 'attributes':
      return `{ -readonly [I in keyof Keys]: ${variantTable(step.variant, side)}[Keys[I] & Key] }`;
    case 'scalar':
      if (!step.shape) return 'Bytes | bigint';
      if (!step.isWritten) return `${typeOf(step.shape, side)} | bigint`;
      return side === 'input'
        ? 'Target'
        : `Target extends null ? ${typeOf(step.shape, side)} : undefined`;
    case 'optionValues':
      return '(number | bigint | Bytes)[]';
    default:
      return 'Bytes | bigint';
  }
}

function variantIn(step: Step): { variant: VariantShape; key: number } | undefined {
  if (step.is === 'attributes') return { variant: step.variant, key: step.keys };
  if (step.is !== 'passed' || step.member.is !== 'plain' || !step.member.key) return undefined;
  const { shape, key } = step.member;
  const variant = shape.is === 'pointer' ? shape.to : shape;
  return variant.is === 'variant' ? { variant, key: key.offset } : undefined;
}

export interface Signature {
  generics: string;
  parameters: [name: string, type: string][];
  result: string;
}

function resultOf(plan: FunctionPlan): string {
  const { returns } = plan;
  if (returns.is === 'value') return typeOf(returns.shape, 'output');
  if (returns.is === 'query') return 'boolean';
  if (returns.is === 'byteCount') return 'number';
  const outputs = outputsOf(plan);
  if (outputs.length < 2) return outputs[0] ? stepType(outputs[0], 'output') : 'void';
  return `{ ${outputs.map((step) => `${step.name}: ${stepType(step, 'output')}`).join('; ')} }`;
}

export function signatureOf(plan: FunctionPlan): Signature {
  const offsetOf = (name: string): number => 8 * Object.keys(plan.facts.parameters).indexOf(name);
  const [keyed] = plan.steps.flatMap((step) => variantIn(step) ?? []);
  const keys = keyed?.variant.cases.map(({ key }) => key).join(' | ') ?? '';
  const isMany = plan.steps.some((step) => step.is === 'attributes');
  const parameters = argumentsOf(plan).map((step): [string, string] => {
    const name = reservedWords.has(step.name) ? `${step.name}_` : step.name;
    if (offsetOf(step.name) === keyed?.key) return [name, isMany ? 'Keys' : 'Key'];
    return [name, stepType(step, 'input')];
  });
  const result = resultOf(plan).replace('& Key]', `& (${keys})]`);
  const generics = isMany ? `<const Keys extends readonly (${keys})[]>` : `<Key extends ${keys}>`;
  const target = outputsOf(plan).some((step) => step.is === 'scalar')
    ? '<Target extends bigint | null>'
    : '';
  return { generics: keyed ? generics : target, parameters, result };
}
