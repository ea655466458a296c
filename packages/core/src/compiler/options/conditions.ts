// When a backend acts on a flag. In other cases it accepts the flag all the same, and ignores it.
import { archNumber } from '../arch.js';
import type { Form } from '../formats/contents.js';
import type { OptionName } from './types.js';

/** One run of a backend. What is not yet known is left out, and counts as suitable. */
export interface Situation {
  readonly options: Readonly<Partial<Record<OptionName, unknown>>>;
  readonly target?: Form | undefined;
  readonly arch?: string | undefined;
  /** The forms that a linker is given. */
  readonly inputs?: readonly Form[] | undefined;
}

export interface Condition {
  /** Follows the word "only". */
  readonly text: string;
  readonly holds: (situation: Situation, value: unknown) => boolean;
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

/** A condition on one value of an option, which its other values are free of. */
export function ifValue(only: unknown, { text, holds }: Condition): Condition {
  return {
    text: `${text}, if ${String(only)}`,
    holds: (situation, value) => value !== only || holds(situation, value),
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
