import { basename } from 'node:path';
import type { LibraryDescription } from '../../api/description.js';
import type { ConstantFacts, Facts } from '../facts.js';
import { keysMatching, namesIn } from '../names.js';
import { type AstNode, type Clang, descendant, spellingOf } from './clang.js';
import { readFunctions } from './read-functions.js';
import { readInitializers } from './read-initializers.js';
import { type Evaluate, TypeReader } from './read-types.js';

function constantFacts(name: string, probe: AstNode, evaluate: Evaluate): ConstantFacts {
  const type = spellingOf(probe);
  const text = descendant(probe, 'StringLiteral')?.value;
  if (text !== undefined) return { type, value: JSON.parse(text) as string };
  if (type === 'float' || type === 'double') throw new Error(`${name} is not an integer`);
  const signed = evaluate(name);
  const value =
    type.startsWith('unsigned') || type.includes('*') ? BigInt.asUintN(64, signed) : signed;
  return { type, value: Number.isSafeInteger(Number(value)) ? Number(value) : String(value) };
}

function withoutLeftOut(
  all: Facts['functions'],
  { leftOut, omitsDeprecated }: LibraryDescription,
): Facts['functions'] {
  const unbound = new Set(namesIn(leftOut).flatMap((pattern) => keysMatching(all, pattern)));
  return Object.fromEntries(
    Object.entries(all).filter(
      ([name, { deprecated }]) => !unbound.has(name) && !(omitsDeprecated && deprecated),
    ),
  );
}

/** Reads all that a library's own headers declare. */
export function readLibrary(clang: Clang, library: LibraryDescription, toolkit: string): Facts {
  const ownFiles = [...library.headers, ...(library.typeHeaders ?? [])].map((each) =>
    basename(each),
  );
  const isOwn = ({ file }: { file: string }): boolean => ownFiles.includes(basename(file));
  const isBound = (name = ''): boolean => library.only?.test(name) ?? true;
  const declarations = clang.declarations();
  const macros = clang
    .macros()
    // NVML has ranges of bits, such as `3:0`, which clang would take for their first number.
    .filter((macro) => isOwn(macro) && !macro.name.startsWith('_') && !/^\d+:/.test(macro.body));
  const declared = readFunctions(
    declarations.filter((node) => isOwn(node) && library.prefix.test(node.name ?? '')),
    macros,
  );
  const functions = withoutLeftOut(declared, library);
  const boundMacros = macros.filter(({ name }) => isBound(name));
  const probes = clang.probe(boundMacros.map(({ name }) => name));

  const build = (evaluate: Evaluate): Facts => {
    const reader = new TypeReader(declarations, isOwn, evaluate);
    reader.addOwn(isBound);
    for (const { returns, parameters } of Object.values(functions)) {
      for (const type of [returns, ...Object.values(parameters)]) reader.add(type);
    }
    readInitializers(library, reader.types, evaluate);
    const constants: Facts['constants'] = {};
    for (const [i, { name, body }] of boundMacros.entries()) {
      const probe = probes[i];
      if (body in reader.types) {
        reader.types[name] = { kind: 'alias', type: body };
      } else if (probe && !spellingOf(probe).includes('(*)')) {
        constants[name] = constantFacts(name, probe, evaluate);
        reader.add(constants[name].type);
      }
    }
    return { toolkit, functions, types: reader.types, constants };
  };

  // A dry run lists the expressions, so that clang is started once for all of them.
  const expressions: string[] = [];
  build((expression) => BigInt(expressions.push(expression)));
  const values = clang.evaluate(expressions);
  return build((expression) => values.get(expression) ?? 0n);
}
