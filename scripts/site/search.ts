// The bindings have many times the names of the rest, and would push it out of every search.
import { type IndexEvent, type Reflection, ReflectionKind } from 'typedoc';

const isBinding = (symbol: Reflection): boolean =>
  symbol.getFullName().startsWith('@cuda-ts/bindings/');

function isWorthFinding(symbol: Reflection): boolean {
  if (symbol.kindOf(ReflectionKind.Constructor) || symbol.name.endsWith('.Init')) return false;
  if (symbol.kindOf(ReflectionKind.EnumMember)) return true;
  // Of the bindings, a struct but not its fields. Of the rest, no members of a member's type.
  if (isBinding(symbol))
    return symbol.parent?.kindOf(ReflectionKind.Module | ReflectionKind.Project) === true;
  return !symbol.parent?.kindOf(ReflectionKind.TypeLiteral);
}

function weightOf(symbol: Reflection): number {
  // A match in a page's text scores far below one in a name, and only ten results are shown. A search
  // for `cudaMemcpy` or "unified memory" should still find the table of equivalents.
  if (symbol.isDocument() && symbol.frontmatter.file === 'porting') return 100;
  if (isBinding(symbol)) return symbol.kindOf(ReflectionKind.Function) ? 0.05 : 0.02;
  return symbol.kindOf(ReflectionKind.Class | ReflectionKind.Method) ? 2 : 1;
}

export function tuneSearch(index: IndexEvent): void {
  index.searchResults = index.searchResults.filter(isWorthFinding);
  index.searchFields.length = index.searchResults.length;
  for (const symbol of index.searchResults) symbol.relevanceBoost = weightOf(symbol);
}
