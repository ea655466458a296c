// The kinds of value that options have. Each check returns a copy, in one spelling.
import {
  checkArray,
  checkBoolean,
  checkInteger,
  checkOneOf,
  checkString,
  isRecord,
} from '../../common/checks.js';
import { wrongType, wrongValue } from '../../common/errors.js';
import { checkArch } from '../arch.js';
import { absolutePath, pathAsGiven } from '../files.js';
import { checkIr, checkLine, checkSource } from '../source-text.js';

export interface Value<T = unknown> {
  readonly check: (what: string, value: unknown) => T;
  /** How a command line gives it, if one can. */
  readonly syntax?: 'boolean' | 'number' | 'text';
  readonly isList?: true;
}

export const boolean: Value<boolean> = { check: checkBoolean, syntax: 'boolean' };
export const line: Value<string> = { check: checkLine, syntax: 'text' };

/** Left relative, for the compiler to look up. */
export const fileName: Value<string> = {
  check: (what, value) => checkLine(what, pathAsGiven(what, value)),
  syntax: 'text',
};

export const path: Value<string> = {
  check: (what, value) => checkLine(what, absolutePath(what, value)),
  syntax: 'text',
};

export const booleanOrPath: Value<boolean | string> = {
  check: (what, value) => (typeof value === 'boolean' ? value : path.check(what, value)),
  syntax: 'boolean',
};

export const seed: Value<string> = {
  check: (what, value) =>
    typeof value === 'number' ? String(checkInteger(what, value)) : checkLine(what, value),
  syntax: 'text',
};

export function integer(lowest = 0, highest = 2 ** 31 - 1): Value<number> {
  return { check: (what, value) => checkInteger(what, value, lowest, highest), syntax: 'number' };
}

export function oneOf<const T extends string>(...choices: T[]): Value<T> {
  return { check: (what, value) => checkOneOf(what, value, choices), syntax: 'text' };
}

export function oneOrMore<T>({ check, syntax }: Value<T>): Value<T[]> {
  return {
    check: (what, value) =>
      Array.isArray(value) ? checkArray(what, value, check) : [check(what, value)],
    syntax,
    isList: true,
  };
}

export const flagList: Value<string[]> = {
  check: (what, value) => checkArray(what, value, checkLine),
  syntax: 'text',
  isList: true,
};

export const archList: Value<string[]> = {
  check(what, value) {
    const list = oneOrMore({ check: checkArch }).check(what, value);
    if (list.length === 0) throw wrongValue(what, 'one or more', value);
    return [...new Set(list)];
  },
};

export const macroName: Value<string> = {
  check(what, value) {
    const name = checkString(what, value);
    if (!/^[A-Za-z_]\w*$/.test(name)) throw wrongValue(what, "a macro's name", name);
    return name;
  },
  syntax: 'text',
};

/** As `NAME` or `NAME=value`. */
export const macros: Value<string[]> = {
  check(what, given) {
    if (!isRecord(given)) throw wrongType(what, 'an object of values by name', given);
    return Object.entries(given).flatMap(([name, value]) => {
      macroName.check(`A key of ${what}`, name.replace(/\([\w ,.]*\)$/, ''));
      if (typeof value === 'boolean') return value ? [name] : [];
      const isScalar = ['string', 'number', 'bigint'].includes(typeof value);
      if (!isScalar || /[\0\r\n]/.test(String(value))) {
        throw wrongValue(`${what}.${name}`, 'a number, a boolean or one line of text', value);
      }
      return [`${name}=${String(value)}`];
    });
  },
};

function sourcesByName<T>(noun: string, check: Value<T>['check']): Value<Record<string, T>> {
  return {
    check(what, given) {
      if (!isRecord(given)) throw wrongType(what, 'an object of texts by name', given);
      return Object.fromEntries(
        Object.entries(given).map(([name, source]) => [
          checkLine(`A key of ${what}`, name),
          check(`The ${noun} ${name}`, source),
        ]),
      );
    },
  };
}

export const headerTexts = sourcesByName('header', checkSource);
export const irModules = sourcesByName('module', checkIr);
