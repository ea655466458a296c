import { KindRouter, type Reflection } from 'typedoc';

/** Names a page of Markdown after its file, so that its address outlasts a change of title. */
export class FileNameRouter extends KindRouter {
  protected override getIdealBaseName(symbol: Reflection): string {
    const file = symbol.isDocument() && symbol.frontmatter.file;
    return typeof file === 'string' ? `documents/${file}` : super.getIdealBaseName(symbol);
  }
}
