// The conditions under which a flag has an effect. Otherwise a backend accepts it and ignores it.
import { archNumber } from '../arch.js';
import type { Form } from '../formats/contents.js';
import type { OptionName } from './types.js';

/** What is known of a compile or a link. A field that is not known yet meets every condition. */
export interface BuildFacts {
  readonly options: Readonly<Partial<Record<OptionName, unknown>>>;
  readonly target?: Form | undefined;
  readonly arch?: string | undefined;
  /** The forms that a linker is given. */
  readonly inputs?: readonly Form[] | undefined;
}

export interface Condition {
  /** For errors and docs, where it follows the word "only". */
  readonly text: string;
  readonly holds: (facts: BuildFacts, value: unknown) => boolean;
}

export function forTarget(...targets: Form[]): Condition {
  return {
    text: `for the target ${targets.map((each) => `'${each}'`).join(' or ')}`,
    holds: ({ target }) => !target || targets.includes(target),
  };
}

export function withOption(...names: OptionName[]): Condition {
  return {
    text: `with ${names.join(' or ')}`,
    holds: ({ options }) => names.some((name) => Boolean(options[name])),
  };
}

export function withoutOption(...names: OptionName[]): Condition {
  return {
    text: `without ${names.join(' or ')}`,
    holds: ({ options }) =>
      names.every((name) => [undefined, false].includes(options[name] as never)),
  };
}

export function valued(...values: unknown[]): Condition {
  return { text: `as ${values.join(' or ')}`, holds: (_, value) => values.includes(value) };
}

/** Applies a condition only when the option has this value. */
export function ifValue(only: unknown, { text, holds }: Condition): Condition {
  return {
    text: `${text}, if ${String(only)}`,
    holds: (facts, value) => value !== only || holds(facts, value),
  };
}

export function fromArch(lowest: number): Condition {
  return {
    text: `from sm_${lowest} on`,
    holds: ({ arch }) => !arch || archNumber(arch) >= lowest,
  };
}

export const ltoInput: Condition = {
  text: 'when an input is LTO-IR',
  holds: ({ inputs }) => inputs?.includes('ltoir') ?? true,
};

export const noLtoInput: Condition = {
  text: 'when no input is LTO-IR',
  holds: ({ inputs }) => !inputs?.includes('ltoir'),
};

export const sourceInput: Condition = {
  text: 'when an input is PTX or LTO-IR',
  holds: ({ inputs }) => inputs?.some((form) => form !== 'cubin') ?? true,
};
