/** A position in the text of a function. */
export interface Place {
  readonly text: string;
  /** What messages call the function. */
  readonly owner: string;
  readonly offset: number;
  /** Ends any message about this text. */
  readonly note?: string | undefined;
}

/** A minified function is one long line, of which this much is shown on each side of the caret. */
const reach = 50;

function excerpt(line: string, number: number, column: number): string {
  const start = column > 2 * reach ? column - reach : 0;
  const before = (start > 0 ? '…' : '') + line.slice(start, column);
  const after = line.slice(column, column + reach) + (line.length > column + reach ? '…' : '');
  const margin = ' '.repeat(String(number).length);
  return `${number} | ${before}${after}\n${margin} | ${before.replaceAll(/[^\t]/gu, ' ')}^`;
}

/**
 * A function uses JavaScript that cannot run on a GPU with the same meaning.
 * @see docs/kernel-language.md#what-is-refused
 */
export class KernelSyntaxError extends SyntaxError {
  /** For programs to branch on. */
  readonly code = 'ERR_KERNEL_SYNTAX';
  /** From 1, in the function's text as the runtime has it. */
  readonly line: number;
  /** From 1. */
  readonly column: number;

  /** @hidden */
  constructor({ text, owner, offset, note }: Place, problem: string) {
    const lineBreak = /\r\n?|[\n\u2028\u2029]/;
    const earlier = text.slice(0, offset).split(lineBreak);
    const [line, column] = [earlier.length, earlier.at(-1)?.length ?? 0];
    const shown = excerpt(text.split(lineBreak)[line - 1] ?? '', line, column);
    super(`${problem}\n\nIn ${owner}:\n${shown}${note ? `\n\n${note}` : ''}`);
    this.line = line;
    this.column = column + 1;
  }
}

/** `problem` says what cannot be done, and then what to write instead. */
export function refuse(place: Place, problem: string): never {
  throw new KernelSyntaxError(place, problem);
}

export function refuseUnassigned(name: string, place: Place): never {
  return refuse(place, `${name} may be undefined here. Give it a value on every path.`);
}
