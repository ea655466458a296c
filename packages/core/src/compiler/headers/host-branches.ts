// Tells the branches of an `#if` that NVRTC never takes. Through such branches, cuda_fp16.h would
// lead a scan to 300 headers, and each cache hit would have to check them all.
import { compilerMacro } from './search.js';

const conditional = /^#\s*(if|ifdef|ifndef|elif\w*|else|endif)\b(.*)/s;
const definedTest = /^\s*(!?)\s*defined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))\s*$/;

/** The value of `defined` tests joined by `&&`. Undefined unless NVRTC's own macros decide it. */
function evaluate(condition: string): boolean | undefined {
  const terms = condition.split('&&').map((term) => definedTest.exec(term));
  if (!terms.every((term) => term !== null)) return undefined;
  const values = terms.map(([, not, enclosed, bare = '']) => {
    const name = enclosed ?? bare;
    return compilerMacro.exec(name)?.[0] === name ? !not : undefined;
  });
  if (values.includes(false)) return false;
  return values.includes(undefined) ? undefined : true;
}

/** Follows the nesting of `#if`, as `add` gets each directive of a file in turn. */
export class HostBranches {
  readonly #open: { isSkipped: boolean; isDecided: boolean }[] = [];

  /** Whether the last directive lies in a branch that NVRTC never takes. */
  get isInside(): boolean {
    return this.#open.some(({ isSkipped }) => isSkipped);
  }

  add(directive: string): void {
    const [, keyword, operand = ''] = conditional.exec(directive) ?? [];
    if (!keyword) return;
    const earlier = keyword.startsWith('if') ? undefined : this.#open.pop();
    if (keyword === 'endif') return;
    const test = keyword.endsWith('ndef') ? '!defined' : keyword.endsWith('def') ? 'defined' : '';
    const value = earlier?.isDecided ? false : evaluate(test + operand);
    this.#open.push({
      isSkipped: value === false,
      isDecided: earlier?.isDecided === true || value === true,
    });
  }
}
