import { type Expression, type Function as FunctionNode, parseExpressionAt } from 'acorn';
import { type Place, refuse } from '../errors.js';
import { type Declarations, declarationsIn } from './declarations.js';
import { hasShortNames, isEnumMember } from './rewritten.js';
import { findIn } from './walk.js';

/** A function's text, parsed. */
export interface Source {
  readonly root: FunctionNode;
  readonly declarations: Declarations;
  readonly placeAt: (offset: number) => Place;
}

/** A method's text, such as `f(x) { … }`, parses only inside an object. */
const wrappers = [
  ['(', '\n)'],
  ['({', '\n})'],
] as const;

function functionIn(node: Expression): FunctionNode | undefined {
  const [first] = node.type === 'ObjectExpression' ? node.properties : [];
  const inner = first?.type === 'Property' ? first.value : node;
  return inner.type === 'FunctionExpression' || inner.type === 'ArrowFunctionExpression'
    ? inner
    : undefined;
}

const minifiedNote =
  'This text is minified. If the fault is not in your source, the minifier has merged or inlined ' +
  'something, or the target is below ES2018. Leave this module unminified, or raise the target.';

/** The place is where the parser's offsets count from. */
function sourceOf(root: FunctionNode, { text, owner, offset: start }: Place): Source {
  const declarations = declarationsIn(root);
  const isMinified = !/\n|, | =/.test(text) && hasShortNames(declarations);
  const note = isMinified ? minifiedNote : undefined;
  const placeAt = (offset: number): Place => ({ text, owner, note, offset: start + offset });
  const member = findIn(root, isEnumMember);
  if (member) {
    refuse(
      placeAt(member.start),
      'A kernel cannot declare an enum. Write constants, or give it in imports.',
    );
  }
  return { root, declarations, placeAt };
}

/** `owner` is what messages call the function. */
export function parseFunction(value: unknown, owner: string): Source {
  const text = Function.prototype.toString.call(value);
  const start = { text, owner, offset: 0 };
  if (/\{\s*\[native code\]\s*\}\s*$/.test(text)) {
    refuse(
      start,
      'A bound or built-in function has no text to translate. Write an arrow function.',
    );
  }
  let failure: { message: string; offset: number } | undefined;
  for (const [before, after] of wrappers) {
    try {
      const options = { ecmaVersion: 'latest', sourceType: 'module' } as const;
      const root = functionIn(parseExpressionAt(before + text + after, 0, options));
      if (!root) break;
      return sourceOf(root, { ...start, offset: -before.length });
    } catch (error) {
      if (!(error instanceof SyntaxError && 'pos' in error)) throw error;
      const offset = Math.min(Number(error.pos) - before.length, text.length);
      if (offset > (failure?.offset ?? -1)) failure = { message: error.message, offset };
    }
  }
  const { message = 'This is a class', offset = 0 } = failure ?? {};
  const problem = message.replace(/ \(\d+:\d+\)$/, '');
  return refuse({ ...start, offset }, `${problem}. Write a plain function, in strict JavaScript.`);
}
