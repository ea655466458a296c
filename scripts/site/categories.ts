// Sorts core's exports by topic, which the file that declares each one tells.
import { Comment, CommentTag, type ProjectReflection, type Reflection } from 'typedoc';

/** By the start of a path in `src`. The first match holds. */
const topics: [RegExp, string][] = [
  [/^(common|.*errors\.)/, 'Errors and aborting'],
  [/^(execution\/work-target|context\/cuda-object)/, 'Writing a library'],
  [
    /^(compiler\/(kernel|parameter)|context\/kernel|execution\/(config|kernel|occupancy))/,
    'Kernels',
  ],
  [/^compiler/, 'Compiling and linking'],
  [/^(memory\/(sharing|virtual|resources\/imported)|execution\/shared)/, 'Sharing'],
  [/^(allocation|work|memory|transfer)/, 'Memory'],
  [/^views/, 'Views and dtypes'],
  [/^graph/, 'Graphs'],
  [/^texture/, 'Textures'],
  [/^(device|stream|context|execution)/, 'Devices and streams'],
  [/^system\/checkpoint/, 'Checkpointing'],
  [/^system/, 'Monitoring'],
  [/^profiler/, 'Profiling'],
  [/^files/, 'Files'],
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
