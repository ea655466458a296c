// Type-checks blocks against the built packages, each as a module of its own.
import { join, relative } from 'node:path';
import ts from 'typescript';
import { root } from '../../test/support.js';
import { type Block, contextOf, fileNameOf, placeOf } from './blocks.js';

const base = join(root, 'tsconfig.base.json');
const { config } = ts.readConfigFile(base, (file) => ts.sys.readFile(file));
const options: ts.CompilerOptions = {
  ...ts.convertCompilerOptionsFromJson(config.compilerOptions, root).options,
  noEmit: true,
  declaration: false,
  allowJs: true,
  checkJs: true,
  moduleDetection: ts.ModuleDetectionKind.Force,
  // An example may end with a value that it only shows how to get.
  noUnusedLocals: false,
  noUnusedParameters: false,
};

/** The names that a statement, or a part of one, declares or exports at the top level. */
function namesIn(node: ts.Node): string[] {
  if (ts.isIdentifier(node)) return [node.text];
  if (ts.isImportClause(node))
    return [node.name, node.namedBindings].filter(Boolean).flatMap(namesIn);
  if ('name' in node) return node.name && !ts.isExpression(node) ? namesIn(node.name) : [];
  const lists = [
    ts.isVariableStatement,
    ts.isVariableDeclarationList,
    ts.isObjectBindingPattern,
    ts.isArrayBindingPattern,
    ts.isImportDeclaration,
    ts.isNamedImports,
    ts.isExportDeclaration,
    ts.isNamedExports,
  ];
  const names: string[] = [];
  if (lists.some((is) => is(node)))
    node.forEachChild((child) => void names.push(...namesIn(child)));
  return names;
}

function parse(text: string) {
  return ts.createSourceFile('block.ts', text, ts.ScriptTarget.Latest).statements;
}

function isExported(statement: ts.Statement) {
  const modifiers = ts.canHaveModifiers(statement) ? ts.getModifiers(statement) : [];
  return (
    ts.isExportDeclaration(statement) ||
    modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword)
  );
}

/** One line, in place of the opening fence, which imports what the block leaves to its context. */
function preambleOf(block: Block) {
  const context = contextOf(block);
  if (!context) return '';
  const declared = parse(block.code).flatMap(namesIn);
  const offered = parse(ts.sys.readFile(context)).filter(isExported).flatMap(namesIn);
  const names = offered.filter((name) => !declared.includes(name));
  return `import { ${names.join(', ')} } from '${context.replace(/ts$/, 'js')}';`;
}

/** What would let a mistake through: a value of type `any`, or a comment that ends the checking. */
function loopholesIn(file: ts.SourceFile, checker: ts.TypeChecker) {
  const found = Array.from(file.text.matchAll(/@ts-(ignore|nocheck)/g), (match) => ({
    file,
    start: match.index,
    messageText: `${match[0]} hides errors.`,
  }));
  const visit = (node: ts.Node) => {
    const isAny = () => checker.getTypeAtLocation(node) === checker.getAnyType();
    if (node.kind === ts.SyntaxKind.AnyKeyword || (ts.isExpression(node) && isAny())) {
      found.push({ file, start: node.getStart(), messageText: `'${node.getText()}' is any.` });
    } else {
      node.forEachChild(visit);
    }
  };
  visit(file);
  return found;
}

/** `noUncheckedIndexedAccess` would ask for a `!` after each index in such a block. */
const hasKernel = ({ code }: Block) => /@cuda-ts\/kernel|\(gpu\b/.test(code);

/** The problems of the blocks, their contexts and some further files, each as `file:line: message`. */
export function typeCheck(blocks: Block[], files: string[] = []) {
  // They stand among the files that they import, though only in memory.
  const byPath = new Map(
    blocks.map((block) => [join(block.tree, 'docs/test/files', fileNameOf(block)), block]),
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => {
    const block = byPath.get(path);
    return block ? `${preambleOf(block)}\n${block.code}` : ts.sys.readFile(path);
  };
  const problems = [false, true].flatMap((ofKernels) => {
    const paths = [...byPath.keys()].filter((path) => hasKernel(byPath.get(path)) === ofKernels);
    const program = ts.createProgram(
      ofKernels ? paths : [...paths, ...files],
      { ...options, noUncheckedIndexedAccess: !ofKernels },
      host,
    );
    const checker = program.getTypeChecker();
    return [
      ...ts.getPreEmitDiagnostics(program),
      ...paths.flatMap((path) => loopholesIn(program.getSourceFile(path), checker)),
    ];
  });
  return problems.map(({ file, start, messageText }) => {
    const message = ts.flattenDiagnosticMessageText(messageText, '\n');
    if (!file) return message;
    const { line } = file.getLineAndCharacterOfPosition(start);
    const block = byPath.get(file.fileName);
    const place = block ? placeOf(block, line) : `${relative(root, file.fileName)}:${line + 1}`;
    return `${place}: ${message}`;
  });
}
