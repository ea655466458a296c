// The plan: facts and descriptions joined, in the terms of the classes under native/.
import type { LibraryDescription } from '../../api/description.js';
import type { Major } from '../../api/index.js';
import type { CallbackRole } from '../../api/roles.js';
import { type Kind, kindSizes } from '../c-type.js';
import type { Facts, FunctionFacts } from '../facts.js';

/** Where an integer or a pointer is in a struct. A call's parameters make a struct of 8-byte words. */
export interface Place {
  offset: number;
  size: number;
  /** What is there points to it. */
  indirect: boolean;
}

export interface ScalarShape {
  is: 'scalar';
  kind: Kind;
  /** Its TypeScript types. */
  input: string;
  output: string;
  /** For a handle, what tells it from those of other kinds. */
  brand?: string;
  refusesNull?: true;
}

export interface VariantShape {
  is: 'variant';
  cases: { key: number; shape: Shape }[];
}

/** How a C value looks in JavaScript. Many of the first three make bytes or a string. */
export type Shape =
  | { is: 'byte' | 'code' | 'char' }
  | ScalarShape
  | { is: 'text'; optional: boolean; isPermanent?: true }
  | { is: 'pointer'; to: Shape; optional: boolean }
  | { is: 'array'; of: Shape; length: number; until?: number; alignment?: number; name?: string }
  | { is: 'record'; name: string; record: RecordPlan }
  | VariantShape;

export interface PlainMember {
  is: 'plain';
  name: string;
  offset: number;
  shape: Shape;
  key?: Place | undefined;
  required?: true;
}

export interface ListMember {
  is: 'list';
  name: string;
  at: Place;
  of: Shape;
  /** Whether its length sets the count, has to agree with it, or comes from the library. */
  use: 'counts' | 'matches' | 'output';
  count?: Place | undefined;
  /** For one that lies in the struct itself. */
  capacity?: number | undefined;
  /** For one that has to agree: the sibling that sets the count, and how much shorter it is. */
  counter?: string;
  shorterBy?: number | undefined;
  optional?: boolean | undefined;
  key?: Place | undefined;
}

export interface CallbackPlan {
  name: string;
  userData: number;
  arguments: Member[];
}

/** A field of a struct, or a parameter. */
export type Member =
  | PlainMember
  | ListMember
  | { is: 'kernelArguments'; name: string; offset: number; kernel: number[] }
  | {
      is: 'callback';
      name: string;
      offset: number;
      userData: number;
      life: CallbackRole['life'];
      stream: number | undefined;
      signature: CallbackPlan;
    }
  | { is: 'sizeFunction'; name: string; offset: number }
  | { is: 'cancelFlag'; name: string; offset: number; userData: number };

export interface UnionPlan {
  members: Member[];
  /** The member that each key selects. Without any, every member is read. */
  choices: { key: number; member: number }[];
  key: Place | undefined;
}

/** Output arrays that share a count, and that the bindings allocate. */
export interface OutputArraysPlan {
  arrays: { offset: number; of: Shape }[];
  count: Place;
  capacity: Place | undefined;
  initial: number;
}

/** The bits of a field that JavaScript does not see, or may omit. */
export interface Preset {
  place: Place;
  bits: bigint;
}

export interface RecordPlan {
  name: string;
  size: number;
  alignment: number;
  /** In the order declared. */
  fields: Member[];
  union: UnionPlan | undefined;
  /** What it holds before any field is written, besides zeros. */
  presets: Preset[];
  outputArrays: OutputArraysPlan | undefined;
  writtenBack: Member | undefined;
}

export type Written = 'on success' | 'on failure' | 'always';

export interface OptionKind {
  key: number;
  kind: 'Number' | 'Float' | 'Address' | 'Log';
  /** The options that have to come with it. For a log, the one that states its size. */
  needs: number[];
}

export interface PointerModePlan {
  /** Its symbol. Without one, `handle` is the mode itself. */
  getter: string | undefined;
  handle: number;
  attribute: number | undefined;
  typeAttribute: number | undefined;
  host: number[];
}

export interface ScalarStep {
  is: 'scalar';
  offset: number;
  /** Set if JavaScript sees it as a value, and not as bytes. */
  shape: Shape | undefined;
  size: number;
  leastSize: number;
  isWritten: boolean;
  /** The parameter that holds its type. */
  typedBy: Place | undefined;
  mode: PointerModePlan | undefined;
}

/** One part of a call. `argument` is a position in JavaScript's arguments. */
export type Step = { name: string; argument?: number; written?: Written | undefined } & (
  | { is: 'passed'; member: Member }
  | { is: 'storage'; offset: number; shape: Shape; key?: Place | undefined }
  | { is: 'constant'; place: Place; value: number }
  | {
      is: 'outputArrays';
      outputArrays: OutputArraysPlan;
      /** Set if the arrays are fields of the struct that this parameter points to. */
      record?: number;
      sizer?: { symbols: string[]; handle: number | undefined; countFirst: boolean };
    }
  | {
      is: 'host';
      offset: number;
      isWritten: boolean;
      length: Place;
      start: Place | undefined;
      rows: { count: Place; pitch: Place } | undefined;
    }
  | ScalarStep
  | { is: 'sizeOf'; place: Place; variant: VariantShape; key: Place; value: number }
  | {
      is: 'attributes';
      offset: number;
      variant: VariantShape;
      keys: number;
      count: Place;
      sizes: number | undefined;
    }
  | { is: 'optionValues'; offset: number; keys: number; count: Place; kinds: OptionKind[] }
);

export type Returns =
  | { is: 'fileStatus' | 'byteCount' | 'nothing' }
  /** `notReady` is then a second status that counts as success. */
  | { is: 'status'; notReady?: number }
  | { is: 'query'; notReady: number }
  | { is: 'value'; shape: Shape };

export interface Retention {
  action: 'keptBy' | 'refreshes' | 'releases';
  handle: Place;
  /** The handle's type, since two kinds of handle may have one value. */
  family: string;
}

/** What a function does to an object that `owned` can list. */
export interface Lifetime {
  action: 'makes' | 'destroys';
  handle: Place;
  /** The symbols of the function that destroys it. */
  destroyer: string[];
}

export interface FunctionPlan {
  name: string;
  facts: FunctionFacts;
  symbols: string[];
  /** What each parameter is to the calling convention. */
  passed: Shape[];
  /** In the order in which they run. */
  steps: Step[];
  returns: Returns;
  blocks: 'cpu' | 'gpu' | undefined;
  retention: Retention | undefined;
  lifetime?: Lifetime;
  unloadsKernels: boolean;
  /** The handle whose own thread makes the call. */
  thread: { handle: Place; isCreated: boolean } | undefined;
}

export interface LibraryPlan {
  description: LibraryDescription;
  major: Major;
  facts: Facts;
  functions: FunctionPlan[];
  /** The shape of each type that has one. */
  types: Map<string, Shape>;
}

export function sizeOf(shape: Shape): number {
  switch (shape.is) {
    case 'scalar':
      return kindSizes[shape.kind];
    case 'text':
    case 'pointer':
      return 8;
    case 'array':
      return shape.length * sizeOf(shape.of);
    case 'record':
      return shape.record.size;
    case 'variant':
      return Math.max(...shape.cases.map((each) => sizeOf(each.shape)));
    default:
      return 1;
  }
}

/** Its fields, and then the members of its union. */
export function membersOf({ fields, union }: RecordPlan): Member[] {
  return [...fields, ...(union?.members ?? [])];
}

/** The steps that take JavaScript's arguments, in the arguments' order. */
export function argumentsOf({ steps }: FunctionPlan): Step[] {
  return steps
    .filter((step) => step.argument !== undefined)
    .toSorted((a, b) => (a.argument ?? 0) - (b.argument ?? 0));
}

/** The steps whose values a successful call returns. */
export function outputsOf({ steps }: FunctionPlan): Step[] {
  return steps.filter(({ written }) => written && written !== 'on failure');
}

/** Whether a member needs a sibling to be written first. */
export function isLate(member: Member): boolean {
  if (member.is === 'list') return member.use === 'matches';
  return member.is === 'plain' ? member.key !== undefined : true;
}
