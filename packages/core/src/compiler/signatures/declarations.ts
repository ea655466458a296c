// What the user's own text declares, as far as that shows without a preprocessor.
import { yieldToEventLoop, type Steps } from '../../common/steps.js';
import { type Macros, macrosOf, readDirectives } from '../headers/directives.js';
import type { Scan } from '../headers/scan.js';
import { searchOf } from '../headers/search.js';
import { unqualified } from '../names.js';
import { tokenize, wordsOf } from '../tokenizer.js';
import { parameterNamesIn, type ParameterNames } from './parameter-names.js';

/** A variable that the compiler has yet to confirm. */
export interface Variable {
  /** With its namespaces. */
  readonly name: string;
  /** Whether it is directly in a namespace that has a name, where a fallback can stand in for it. */
  readonly isInNamespace: boolean;
}

export interface Declarations {
  readonly variables: readonly Variable[];
  /** The qualified names of structs, unions, enums and aliases that are not templates. */
  readonly types: readonly string[];
  /** The qualified names of class templates. */
  readonly templates: readonly string[];
  /** The bare names of the structs, classes and unions that it defines, templates included. */
  readonly structNames: ReadonlySet<string>;
  readonly parameterNames: ParameterNames;
  /** False if the text has no device variable of this name, though the code may have such a constant. */
  mayBeVariable(name: string): boolean;
}

/** The text before a `{` or a `;`. A directive in it has become `#`, and a literal `""`. */
interface Head {
  readonly text: string;
  readonly hasBody: boolean;
  /** Undefined inside a function, a template or an initializer. */
  readonly scope: Scope | undefined;
}

interface Scope {
  /** Such as `'ns::Outer::'`. */
  readonly prefix: string;
  readonly kind: 'namespace' | 'anonymous' | 'class';
}

const attribute = /\b(?:alignas|__align__|__attribute__)\s*\([^()]*(?:\([^()]*\)[^()]*)?\)\)?|#/g;
const classHead =
  /\b(?:struct|class|union|enum)\s+(?:(?:class|struct)\s+)?(\w+)\s*(?:final\s*)?(?::(?!:)[^()]*)?$/;
/** No declaration that is wanted here is longer, and the patterns need not be quick on such text. */
const maxHeadLength = 1 << 14;
/** How many are read before the event loop gets a turn. */
const headsInSlice = 1 << 10;

function scopeInside(head: string, outer: Scope | undefined): Scope | undefined {
  if (!outer || /\btemplate\b/.test(head)) return undefined;
  if (/\bextern\s+""\s*$/.test(head)) return outer;
  const namespace = /\bnamespace\b([\w:\s]*)$/.exec(head)?.[1]?.replaceAll(/\s/g, '');
  if (namespace === '') return { ...outer, kind: 'anonymous' };
  if (namespace) return { ...outer, prefix: `${outer.prefix}${namespace}::` };
  const name = classHead.exec(head.replaceAll(attribute, ' '))?.[1];
  return name ? { prefix: `${outer.prefix}${name}::`, kind: 'class' } : undefined;
}

function* headsOf(source: string): Generator<Head> {
  let code = '';
  for (const { kind, text } of tokenize(source)) {
    code += kind === 'code' ? `${text} ` : kind === 'literal' ? '"" ' : '# ';
  }
  const open: Head[] = [];
  let scope: Scope | undefined = { prefix: '', kind: 'namespace' };
  let [start, carried] = [0, ''];
  for (const { 0: mark, index } of code.matchAll(/[{};]/g)) {
    const text: string = carried + code.slice(start, index);
    [start, carried] = [index + 1, ''];
    if (mark === '}') {
      const closed = open.pop();
      scope = closed?.scope;
      // A name can follow the braces, as in `typedef struct { … } Name;` and `int a = { … }, b;`.
      const goesOn = closed && /=\s*$|^[^(]*$/.test(closed.text.replaceAll(attribute, ' '));
      if (goesOn)
        carried = `${/\b(typedef|__(device|constant|managed)__)\b/.exec(closed.text)?.[0] ?? ''} `;
      continue;
    }
    const isShort: boolean = text.length <= maxHeadLength;
    const head: Head = { text, hasBody: mark === '{', scope: isShort ? scope : undefined };
    yield head;
    if (mark === ';') continue;
    open.push({ text: isShort ? text : '', hasBody: true, scope });
    scope = scopeInside(text, head.scope);
  }
}

/** The last word of each declarator, unless a function is declared. */
function namesIn(declaration: string): string[] {
  const text = declaration.replaceAll(/\[[^[\]]*\]|<[^<>]*>/g, ' ').replaceAll(/=[^,]*/g, '');
  if (/[()]|\boperator\b/.test(text)) return [];
  return text
    .split(',')
    .flatMap((each) => /(?<![\w:])(?!__|typedef\b)([A-Za-z_]\w*)\s*$/.exec(each)?.[1] ?? []);
}

function typesIn(text: string, hasBody: boolean): string[] {
  const name = (hasBody ? classHead : /^[\s"]*using\s+(\w+)\s*=/).exec(text)?.[1];
  if (name) return [name];
  return !hasBody && /\btypedef\b/.test(text) ? namesIn(text) : [];
}

/** The words that put a variable on the device: CUDA's, and the macros that lead to those. */
function specifiersIn(macros: Macros): Set<string> {
  const words = new Set(['__device__', '__constant__', '__managed__']);
  const users = new Map<string, string[]>();
  for (const [name, bodies] of macros) {
    for (const word of new Set(wordsOf([...bodies].join(' ')))) {
      if (users.has(word)) users.get(word)?.push(name);
      else users.set(word, [name]);
    }
  }
  for (const word of words) for (const name of users.get(word) ?? []) words.add(name);
  return words;
}

/** Reads the source and the headers that are not the toolkit's. */
export function* readDeclarations(scan: Scan, flags: readonly string[]): Steps<Declarations> {
  const files = [scan.main, ...scan.headers.values()];
  const macros = macrosOf([...files, readDirectives(searchOf(flags).definitions)]);
  const specifiers = specifiersIn(macros);
  const allAreOnDevice = flags.some((flag) => /-device-as-default-|^-default-device/.test(flag));
  const [variables, types] = [new Map<string, Variable>(), new Set<string>()];
  const [templates, deviceWords] = [new Set<string>(), new Set<string>()];
  const structNames = new Set<string>();
  const kernels: string[] = [];

  let count = 0;
  for (const file of files) {
    for (const { text: whole, hasBody, scope } of headsOf(file.text ?? '')) {
      if (++count % headsInSlice === 0) yield* yieldToEventLoop();
      if (hasBody && whole.includes('__global__')) kernels.push(whole);
      const words = wordsOf(whole.replaceAll(/\[[^[\]]*\]/g, ' '));
      const isOnDevice = words.some((word) => specifiers.has(word));
      if (isOnDevice || (allAreOnDevice && scope)) for (const word of words) deviceWords.add(word);
      if (!scope) continue;
      const text = whole.replaceAll(attribute, ' ');
      const qualify = (names: readonly string[]): string[] =>
        names.filter((name) => !macros.has(name)).map((name) => scope.prefix + name);
      const declared = hasBody || scope.kind !== 'class' ? typesIn(text, hasBody) : [];
      const isTemplate = words.includes('template');
      for (const name of qualify(declared)) (isTemplate ? templates : types).add(name);
      if (hasBody && !words.includes('enum')) for (const name of declared) structNames.add(name);
      if (!isOnDevice || isTemplate || declared.length > 0 || scope.kind === 'class') continue;
      for (const name of qualify(namesIn(text))) {
        variables.set(name, { name, isInNamespace: scope.kind === 'namespace' });
      }
    }
  }
  // A macro can hold a variable's name, or paste it together.
  const declaring = [...specifiers].flatMap((name) => [...(macros.get(name) ?? [])]);
  for (const word of declaring.flatMap(wordsOf)) deviceWords.add(word);
  const used = [...deviceWords].flatMap((word) => [...(macros.get(word) ?? [])]);
  for (const word of used.flatMap(wordsOf)) deviceWords.add(word);
  const hidesNames =
    scan.unknown !== undefined || [...declaring, ...used].some((body) => body.includes('##'));
  const bodies = [...macros.values()].flatMap((each) => [...each]);
  const hidesKernels = scan.unknown || bodies.some((body) => body.includes('__global__'));
  return {
    variables: [...variables.values()],
    types: [...types],
    templates: [...templates],
    structNames,
    parameterNames: parameterNamesIn(hidesKernels ? [] : kernels, macros),
    mayBeVariable(name) {
      const isMember = name.includes('>::') || types.has(/^(.*)::/.exec(name)?.[1] ?? '');
      return !isMember && (hidesNames || deviceWords.has(unqualified(name)));
    },
  };
}
