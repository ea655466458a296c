// Sorts core's exports by topic, which the file that declares each one tells.
import { Comment, CommentTag, type ProjectReflection, type Reflection } from 'typedoc';

/** By the start of a path in `src`. The first match holds. */
const topics: [RegExp, string][] = [
  [/^(common|.*errors\.)/, 'Errors and aborting'],
  [/^(compiler\/(kernel|parameter)|context\/handle|execution\/(config|kernel))/, 'Kernels'],
  [/^device\/occupancy/, 'Kernels'],
  [/^compiler/, 'Compiling and linking'],
  [/^(memory\/(sharing|virtual)|execution\/shared|device\/resources\/imported)/, 'Sharing'],
  [/^(memory|device\/(resources|memory)|views\/storage)/, 'Memory'],
  [/^views/, 'Views and dtypes'],
  [/^(device\/)?graph/, 'Graphs'],
  [/^(device\/)?texture/, 'Textures'],
  [/^(device|context|execution)/, 'Devices and streams'],
  [/^system\/checkpoint/, 'Checkpointing'],
  [/^system/, 'Monitoring'],
];

function topicOf(project: ProjectReflection, symbol: Reflection): string | undefined {
  const file = project.getSymbolIdFromReflection(symbol)?.packagePath.replace(/^\w+\//, '') ?? '';
  return topics.find(([pattern]) => pattern.test(file))?.[1];
}

export function categorize(project: ProjectReflection): void {
  for (const symbol of project.children?.flatMap((entry) => entry.children ?? []) ?? []) {
    const text = topicOf(project, symbol);
    if (!text) continue;
    symbol.comment ??= new Comment();
    symbol.comment.blockTags.push(new CommentTag('@category', [{ kind: 'text', text }]));
  }
}
