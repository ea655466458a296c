import ts from 'typescript';

const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

/** What is no longer than this takes one line. The rest takes a line for each member. */
const width = 140;

/** A private constructor is not hidden, since it stops users from calling `new`. */
export function isHiddenMember(node: ts.Node): boolean {
  if (!ts.isClassElement(node) && !ts.isTypeElement(node)) return false;
  if (ts.getJSDocTags(node).some(({ tagName }) => /^(internal|hidden)$/.test(tagName.text)))
    return true;
  if (node.name && ts.isPrivateIdentifier(node.name)) return true;
  const isPrivate = (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private) !== 0;
  return isPrivate && !ts.isConstructorDeclaration(node);
}

function withoutHidden(node: ts.Node): ts.Node | undefined {
  return isHiddenMember(node) ? undefined : ts.visitEachChild(node, withoutHidden, undefined);
}

/** A declaration without comments, hidden members, `export`, `declare` or paths of modules. */
export function printDeclaration(node: ts.Node): string {
  const file = node.getSourceFile();
  const text = printer.printNode(ts.EmitHint.Unspecified, withoutHidden(node) ?? node, file);
  const plain = (ts.isVariableDeclaration(node) ? `${keywordOf(node)} ${text};` : text)
    .replace(/^(export )?(declare )?/, '')
    .replaceAll(/import\(["']\..*?["']\)\./g, '')
    .replaceAll(/^ +/gm, (indent) => indent.slice(indent.length / 2));
  const line = plain.replaceAll(/\n */g, ' ');
  return line.length <= width ? line : plain;
}

function keywordOf(variable: ts.VariableDeclaration): string {
  return variable.parent.flags & ts.NodeFlags.Const ? 'const' : 'let';
}
