// The part of Python's literals that the header of a .npy file is written in.
import { show } from '../common/errors.js';
import { HeaderError } from './errors.js';

/** Tuples and lists are both arrays. */
export type Literal = string | number | boolean | readonly Literal[] | Map<Literal, Literal>;

/** Each of the 32 levels that a record may have takes a list and a tuple. */
const maxDepth = 80;

// Python 2 wrote `u'name'` and `3L`.
const tokenPattern =
  /\s*(u?'(?:[^'\\]|\\.)*'|u?"(?:[^"\\]|\\.)*"|-?\d+L?|True|False|[()[\]{}:,]|$)/y;
const escapePattern = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|.)/g;
const escapes: Record<string, string> = {
  n: '\n',
  r: '\r',
  t: '\t',
  "'": "'",
  '"': '"',
  '\\': '\\',
};

function unquote(token: string): string {
  const body = token.slice(token.startsWith('u') ? 2 : 1, -1);
  return body.replaceAll(escapePattern, (whole, code: string) => {
    if (code.length > 1) return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
    const character = escapes[code];
    if (character === undefined)
      throw new HeaderError(`its header has the unknown escape ${whole}`);
    return character;
  });
}

class Parser {
  readonly #text: string;
  /** The next token, which is empty at the end, and its place in the text. */
  #token = '';
  #start = 0;
  #end = 0;

  constructor(text: string) {
    this.#text = text;
    this.#advance();
  }

  value(depth: number): Literal {
    if (depth > maxDepth) throw new HeaderError('its header is nested too deeply');
    const element = (): Literal => this.value(depth + 1);
    if (this.#accept('(')) return this.#items(')', element);
    if (this.#accept('[')) return this.#items(']', element);
    if (this.#accept('{')) {
      const entry = (): [Literal, Literal] => {
        const key = element();
        this.expect(':');
        return [key, element()];
      };
      return new Map(this.#items('}', entry));
    }
    const token = this.#token;
    if (!/^[-\w'"]/.test(token)) throw this.#unexpected();
    this.#advance();
    if (token === 'True' || token === 'False') return token === 'True';
    return /^[-\d]/.test(token) ? Number.parseInt(token, 10) : unquote(token);
  }

  expect(token: string): void {
    if (!this.#accept(token)) throw this.#unexpected();
  }

  #items<T>(close: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.#accept(close)) {
      items.push(item());
      if (this.#token !== close) this.expect(',');
    }
    return items;
  }

  #accept(token: string): boolean {
    if (this.#token !== token) return false;
    this.#advance();
    return true;
  }

  #advance(): void {
    tokenPattern.lastIndex = this.#start = this.#end;
    const token = tokenPattern.exec(this.#text)?.[1];
    if (token === undefined) throw this.#unexpected();
    [this.#token, this.#end] = [token, tokenPattern.lastIndex];
  }

  #unexpected(): HeaderError {
    const rest = this.#text.slice(this.#start).trim();
    const fault = rest ? `cannot be read from ${show(rest.slice(0, 30))} on` : 'ends too early';
    return new HeaderError(`its header ${fault}`);
  }
}

export function parseLiteral(text: string): Literal {
  const parser = new Parser(text);
  const value = parser.value(0);
  parser.expect('');
  return value;
}

/** In ASCII alone, which every version of the format can hold. */
export function stringLiteral(text: string): string {
  const escape = (character: string): string =>
    `\\U${(character.codePointAt(0) as number).toString(16).padStart(8, '0')}`;
  return `'${text.replaceAll(/['\\]|[^ -~]/gu, escape)}'`;
}

export function tupleLiteral(items: readonly (string | number)[]): string {
  return `(${items.join(', ')}${items.length === 1 ? ',' : ''})`;
}
