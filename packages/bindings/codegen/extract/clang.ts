import { execFileSync } from 'node:child_process';

/** The parts of clang's JSON syntax tree that we read. */
export interface AstNode {
  id: string;
  kind: string;
  name?: string;
  type?: { qualType: string; desugaredQualType?: string };
  value?: string;
  decl?: { id: string };
  tagUsed?: string;
  completeDefinition?: boolean;
  inner?: AstNode[];
}

export function children(node: AstNode, kind: string): AstNode[] {
  return (node.inner ?? []).filter((child) => child.kind === kind);
}

/** The first node of a kind at or below `node`. */
export function descendant(node: AstNode, kind: string): AstNode | undefined {
  if (node.kind === kind) return node;
  return node.inner?.map((child) => descendant(child, kind)).find(Boolean);
}

function topLevel(node: AstNode): AstNode[] {
  return (node.inner ?? []).flatMap((child) =>
    child.kind === 'LinkageSpecDecl' ? topLevel(child) : [child],
  );
}

/** Asks clang about one header. It is parsed as C++, since C99 loses `alignas`. */
export class Header {
  constructor(
    private readonly clang: string,
    private readonly includeDirectory: string,
    private readonly name: string,
  ) {}

  declarations(appended = ''): AstNode[] {
    const tree = this.run(['-fsyntax-only', '-Xclang', '-ast-dump=json'], appended);
    return topLevel(JSON.parse(tree) as AstNode);
  }

  /** Macros that stand for another identifier. */
  redirects(): Map<string, string> {
    return new Map(
      Array.from(
        this.run(['-E', '-dM'], '').matchAll(/^#define (\w+) (?:__CUDA_API_PT\w+\()?(\w+)\)?$/gm),
        ([, name = '', target = '']) => [name, target],
      ),
    );
  }

  /** The values of integer or pointer constant expressions. */
  evaluate(expressions: readonly string[]): Map<string, number> {
    const enumerators = expressions.map(
      // The builtin lets clang fold pointer casts, which are not constant expressions.
      (expression, i) => `v${i} = __builtin_constant_p(0) ? (long long)(${expression}) : 0`,
    );
    const values = this.declarations(`enum class Probe : long long { ${enumerators.join(',\n')} };`)
      .filter((node) => node.name === 'Probe')
      .flatMap((probe) => children(probe, 'EnumConstantDecl'))
      .map((enumerator) => Number(descendant(enumerator, 'ConstantExpr')?.value));
    return new Map(
      expressions.map((expression, i) => {
        const value = values[i] ?? Number.NaN;
        if (!Number.isSafeInteger(value)) throw new Error(`${expression} has no exact value`);
        return [expression, value];
      }),
    );
  }

  private run(flags: string[], appended: string): string {
    return execFileSync(
      this.clang,
      ['-x', 'c++', '-std=c++17', '-w', '-I', this.includeDirectory, ...flags, '-'],
      { input: `#include <${this.name}>\n${appended}\n`, encoding: 'utf8', maxBuffer: 2 ** 29 },
    );
  }
}
