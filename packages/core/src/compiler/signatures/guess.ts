/** What a look at the text, with no preprocessor, suggests. A wrong guess does no harm. */
export interface Guesses {
  /** Qualified names of kernels that are neither templates nor overloaded. */
  readonly kernels: readonly string[];
  readonly namespaces: readonly string[];
  /** Those kernels take only numbers and pointers to numbers. */
  readonly arePlain: boolean;
}

const notCode =
  /\/\/.*|\/\*[^]*?(?:\*\/|(?![^]))|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'\\?.'|^[ \t]*#(?:.*\\\r?\n)*.*/gm;
const landmarks =
  /\bnamespace\b(?<scope>[\w:\s]*)\{|\b__global__\b(?<head>[^;{]*)|\btemplate\b|[{};]/g;

/** The name before the parameter list, past attributes such as `__launch_bounds__(…)`. */
function declaredName(head: string): string | undefined {
  let depth = 0;
  for (const [token, name] of head.matchAll(/\b([A-Za-z_][\w:]*)\s*\(|[()]/g)) {
    if (depth === 0 && name && !name.startsWith('__')) return name;
    depth += token === ')' ? -1 : 1;
  }
  return undefined;
}

const plainWord =
  /^(?:const|volatile|__restrict(?:__)?|void|bool|(?:un)?signed|char|short|int|long|float|double|(?:size|ptrdiff|u?int(?:\d+|ptr))_t)$/;
/** The demangler refuses a name of more than about a thousand characters. */
const mostPlainParameters = 200;

function hasPlainParameters(head: string): boolean {
  const parameters = /\(([\w\s*,]*)\)\s*$/.exec(head)?.[1]?.split(',');
  if (!parameters || parameters.length > mostPlainParameters) return false;
  return parameters.every((parameter) => {
    const words = parameter.match(/\w+/g) ?? [];
    // The last of several is the parameter's name.
    return (words.length > 1 ? words.slice(0, -1) : words).every((word) => plainWord.test(word));
  });
}

export function guessKernels(source: string): Guesses {
  const code = source.replace(notCode, ' ');
  // One for each open brace: a namespace's name, '' for an anonymous one, or undefined.
  const scopes: (string | undefined)[] = [];
  const namespaces = new Set<string>();
  const usable = new Map<string, boolean>();
  let [inTemplate, arePlain] = [false, true];
  const qualify = (name: string): string => [...scopes.filter(Boolean), name].join('::');

  for (const { 0: text, index, groups = {} } of code.matchAll(landmarks)) {
    if (groups.scope !== undefined) {
      const name = groups.scope.replaceAll(/\s/g, '');
      if (name && !scopes.includes('')) namespaces.add(qualify(name));
      scopes.push(name);
    } else if (groups.head !== undefined) {
      const name = code[index + text.length] === '{' ? declaredName(groups.head) : undefined;
      // In an anonymous namespace a kernel and its decoy would be equally visible.
      const plain = !inTemplate && !scopes.includes('');
      if (name) usable.set(qualify(name), plain && !usable.has(qualify(name)));
      if (name && plain) arePlain &&= hasPlainParameters(groups.head);
    } else if (text === '{') {
      scopes.push(undefined);
    } else if (text === '}') {
      scopes.pop();
    }
    inTemplate = text === 'template';
  }
  return {
    kernels: [...usable.keys()].filter((name) => usable.get(name)),
    namespaces: [...namespaces],
    arePlain,
  };
}
