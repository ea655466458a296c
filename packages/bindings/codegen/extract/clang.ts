import { spawnSync } from 'node:child_process';

/** The parts of clang's JSON syntax tree that we read. */
export interface AstNode {
  id: string;
  kind: string;
  name?: string;
  type?: { qualType: string; desugaredQualType?: string };
  loc?: { offset?: number; expansionLoc?: { offset: number } };
  value?: string;
  decl?: { id: string };
  tagUsed?: string;
  completeDefinition?: boolean;
  isInvalid?: boolean;
  isBitfield?: boolean;
  inner?: AstNode[];
}

/** A top-level declaration. */
export interface Declaration extends AstNode {
  file: string;
}

export interface Macro {
  name: string;
  body: string;
  file: string;
}

export function children(node: AstNode, kind: string): AstNode[] {
  return (node.inner ?? []).filter((child) => child.kind === kind);
}

/** The first node of a kind at or below `node`. */
export function descendant(node: AstNode, kind: string): AstNode | undefined {
  if (node.kind === kind) return node;
  return node.inner?.map((child) => descendant(child, kind)).find(Boolean);
}

/** Clang names a location's file only when it differs from that of the one printed before. */
function topLevel(unit: AstNode): Declaration[] {
  const found: Declaration[] = [];
  let file = '';
  const follow = (value: unknown): void => {
    if (typeof value !== 'object' || value === null) return;
    for (const [key, member] of Object.entries(value)) {
      if (key === 'file') file = String(member);
      else if (key !== 'includedFrom') follow(member);
    }
  };
  const visit = (node: AstNode): void => {
    if (node === unit || node.kind === 'LinkageSpecDecl') {
      follow({ ...node, inner: undefined });
      node.inner?.forEach(visit);
    } else {
      follow(node.loc);
      found.push({ ...node, file });
      follow(node);
    }
  };
  visit(unit);
  return found;
}

/** Asks clang about a library's headers. They are parsed as C++, since C99 loses `alignas`. */
export class Clang {
  constructor(
    private readonly program: string,
    private readonly includeDirectories: readonly string[],
    private readonly source: string,
  ) {}

  declarations(): Declaration[] {
    return topLevel(
      JSON.parse(this.run(['-fsyntax-only', '-Xclang', '-ast-dump=json'])) as AstNode,
    );
  }

  /** The macros without parameters, as they stand at the end. */
  macros(): Macro[] {
    const macros = new Map<string, Macro>();
    let file = '';
    for (const line of this.run(['-E', '-dD']).split('\n')) {
      file = /^# \d+ "(.*)"/.exec(line)?.[1] ?? file;
      const [, directive, name = '', body] = /^#(define|undef) (\w+)(?: (.*))?$/.exec(line) ?? [];
      if (directive === 'undef') macros.delete(name);
      if (body?.trim()) macros.set(name, { name, body: body.trim(), file });
    }
    return [...macros.values()];
  }

  /** For each text that is an expression, a variable that it initializes. */
  probe(texts: readonly string[]): (AstNode | undefined)[] {
    const variables = this.probes(
      texts.map((text, i) => `auto v${i} = (${text});`),
      true,
    );
    const valid = variables.filter((node) => !node.isInvalid && !descendant(node, 'RecoveryExpr'));
    const byName = new Map(valid.map((node) => [node.name, node]));
    return texts.map((_, i) => byName.get(`v${i}`));
  }

  /** The values of integer or pointer constant expressions, as signed 64-bit integers. */
  evaluate(expressions: readonly string[]): Map<string, bigint> {
    const enumerators = expressions.map(
      // The builtin lets clang fold pointer casts, which are not constant expressions.
      (expression, i) => `v${i} = __builtin_constant_p(0) ? (long long)(${expression}) : 0,`,
    );
    const values = this.probes(['enum class Values : long long {', ...enumerators, '};'], false)
      .flatMap((node) => children(node, 'EnumConstantDecl'))
      .map((enumerator) => descendant(enumerator, 'ConstantExpr')?.value);
    return new Map(
      expressions.map((expression, i) => {
        const value = values[i];
        if (value === undefined) throw new Error(`${expression} has no value`);
        return [expression, BigInt(value)];
      }),
    );
  }

  private probes(lines: string[], mayFail: boolean): AstNode[] {
    const flags = ['-fsyntax-only', '-Xclang', '-ast-dump=json', '-Xclang'];
    const appended = `namespace OurProbes {\n${lines.join('\n')}\n}`;
    const tree = this.run([...flags, '-ast-dump-filter=OurProbes'], appended, mayFail);
    return (JSON.parse(tree) as AstNode).inner ?? [];
  }

  private run(flags: string[], appended = '', mayFail = false): string {
    const folders = this.includeDirectories.flatMap((folder) => ['-I', folder]);
    const { status, error, stdout, stderr } = spawnSync(
      this.program,
      ['-x', 'c++', '-std=c++17', '-w', '-ferror-limit=0', ...folders, ...flags, '-'],
      { input: `${this.source}\n${appended}\n`, encoding: 'utf8', maxBuffer: Infinity },
    );
    if (error) throw error;
    if (status !== 0 && !mayFail) throw new Error(`clang failed:\n${stderr}`);
    return stdout;
  }
}

/** A type as we record it: without `struct`, `union` or `enum`. */
export function spellingOf({ type }: AstNode): string {
  return (type?.qualType ?? '').replaceAll(/\b(struct|union|enum) /g, '');
}
