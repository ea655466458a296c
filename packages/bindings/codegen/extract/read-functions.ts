import { readFileSync } from 'node:fs';
import type { Facts, FunctionFacts } from '../facts.js';
import { children, type Declaration, type Macro, spellingOf } from './clang.js';

/** The innermost Doxygen group that is open at the end of a text. */
function openGroup(text: string): string | undefined {
  const open: (string | undefined)[] = [];
  let named: string | undefined;
  for (const [mark, name] of text.matchAll(/[\\@](?:(?:def|addto)group (\w+)|[{}])/g)) {
    if (name) named = name;
    else if (mark.endsWith('{')) open.push(named);
    else open.pop();
  }
  return open.at(-1);
}

function functionFacts(node: Declaration, header: string): FunctionFacts {
  const group = openGroup(header.slice(0, node.loc?.expansionLoc?.offset ?? node.loc?.offset));
  return {
    symbol: node.name ?? '',
    returns: spellingOf(node).replace(/ ?\(.*/, ''),
    parameters: Object.fromEntries(
      children(node, 'ParmVarDecl').map((parameter, i) => [
        parameter.name ?? `parameter${i}`,
        spellingOf(parameter),
      ]),
    ),
    ...(group && { group }),
    ...(children(node, 'DeprecatedAttr').length > 0 && { deprecated: true }),
  };
}

/** The functions, under each name that a C program would write. */
export function readFunctions(
  declarations: readonly Declaration[],
  macros: readonly Macro[],
): Facts['functions'] {
  const redirects = new Map(
    macros.map(({ name, body }) => [name, body.replace(/^__CUDA\w*_API_PT\w+\((\w+)\)$/, '$1')]),
  );
  const nodes = declarations.filter(
    ({ kind, name = '' }) => kind === 'FunctionDecl' && (redirects.get(name) ?? name) === name,
  );
  // One byte to a character, since clang's offsets count bytes.
  const headers = new Map(nodes.map(({ file }) => [file, readFileSync(file, 'latin1')]));

  const functions: Facts['functions'] = {};
  for (const node of nodes) {
    const symbol = node.name ?? '';
    const names = [...redirects].flatMap(([name, target]) => (target === symbol ? [name] : []));
    if (names.length === 0 || !/_v\d+(_64)?$/.test(symbol)) names.push(symbol);
    for (const name of names) functions[name] ??= functionFacts(node, headers.get(node.file) ?? '');
  }
  return functions;
}
