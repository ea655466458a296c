import ts from 'typescript';
import { TaskFailure } from '../failure.js';
import type { EntryPoint } from './entry-points.js';
import { isHiddenMember, printDeclaration } from './printing.js';

/** The lines that declare each name that a user of an entry point can meet. */
export type Surface = Map<string, string[]>;

function isTopLevel(node: ts.Node): boolean {
  const statement = ts.isVariableDeclaration(node) ? node.parent.parent : node;
  return !ts.isSourceFile(statement) && ts.isSourceFile(statement.parent);
}

/** Reads the declarations of one built package. */
export class SurfaceReader {
  readonly #program: ts.Program;
  readonly #checker: ts.TypeChecker;

  constructor(
    private readonly folder: string,
    private readonly entries: EntryPoint[],
  ) {
    // Names are only looked up, never checked, so the standard library need not be read.
    const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] };
    const files = entries.map(({ declarations }) => declarations);
    this.#program = ts.createProgram(files, options);
    this.#checker = this.#program.getTypeChecker();
  }

  read(entry: EntryPoint): Surface {
    const main = this.entries.find((each) => each.report === 'index' && each !== entry);
    const inMain = new Set(main ? this.#exportsOf(main).map((each) => this.#target(each)) : []);
    const surface: Surface = new Map();
    const add = (name: string, text: string): void => {
      surface.set(name, [...(surface.get(name) ?? []), ...text.split('\n')]);
    };
    // Iterating over a set also visits what is added meanwhile.
    const reached = new Set<ts.Symbol>();
    const declare = (symbol: ts.Symbol, name: string, prefix: string): void => {
      const home = inMain.has(symbol) ? main?.specifier : this.#otherPackage(symbol);
      if (home) return add(name, `${prefix}${symbol.name}; /* of ${home} */`);
      for (const node of symbol.declarations ?? []) {
        if (ts.isSourceFile(node)) throw new TaskFailure(`Cannot report "export * as ${name}".`);
        add(name, prefix + printDeclaration(node));
        this.#collectReferences(node, reached);
      }
    };

    const values = this.#checker.getTypeOfSymbol(this.#moduleOf(entry));
    const exported = new Set<ts.Symbol>();
    for (const each of this.#exportsOf(entry)) {
      const symbol = this.#target(each);
      const lacksValue = symbol.flags & ts.SymbolFlags.Value && !values.getProperty(each.name);
      const notes = [
        lacksValue ? '/* type only */ ' : '',
        each.name === symbol.name ? '' : `/* as ${each.name} */ `,
      ];
      exported.add(symbol);
      declare(symbol, each.name, `export ${notes.join('')}`);
    }
    for (const symbol of reached) if (!exported.has(symbol)) declare(symbol, symbol.name, '');
    return surface;
  }

  #moduleOf({ declarations }: EntryPoint): ts.Symbol {
    const file = this.#program.getSourceFile(declarations);
    const module = file && this.#checker.getSymbolAtLocation(file);
    if (!module) throw new TaskFailure(`${declarations} is missing. Run "npm run build".`);
    return module;
  }

  #exportsOf(entry: EntryPoint): ts.Symbol[] {
    return this.#checker.getExportsOfModule(this.#moduleOf(entry));
  }

  #target(symbol: ts.Symbol): ts.Symbol {
    return symbol.flags & ts.SymbolFlags.Alias ? this.#checker.getAliasedSymbol(symbol) : symbol;
  }

  #otherPackage(symbol: ts.Symbol): string | undefined {
    const file = symbol.declarations?.[0]?.getSourceFile().fileName;
    if (!file) throw new TaskFailure(`${this.folder} exports ${symbol.name}, which is not found.`);
    if (file.startsWith(`${this.folder}/dist/`)) return undefined;
    const [, installed, ours] =
      /.*\/(?:node_modules\/((?:@[^/]+\/)?[^/]+)|packages\/([^/]+))\//.exec(file) ?? [];
    return installed ?? `@cuda-ts/${ours}`;
  }

  #collectReferences(node: ts.Node, into: Set<ts.Symbol>): void {
    if (isHiddenMember(node)) return;
    const named = ts.isIdentifier(node) ? this.#checker.getSymbolAtLocation(node) : undefined;
    const symbol = named && this.#target(named);
    if (symbol?.declarations?.some(isTopLevel)) into.add(symbol);
    node.forEachChild((child) => this.#collectReferences(child, into));
  }
}
