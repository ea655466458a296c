import { digestOf } from '../../common/digest.js';
import { coreVersion } from '../../common/version.js';
import { libraryOf, releaseOf, type Tool, unlessMissing } from '../backends/releases.js';
import { appendedFlags } from '../headers/search.js';
import type { Pipeline, Task } from '../languages/language.js';

/** One call of `compile`. Only a fatbin has more than one task. */
export interface Build {
  readonly pipeline: Pipeline;
  readonly target: string;
  readonly tasks: readonly Task[];
}

/** A library's file name has its full version. Without nvJitLink, the driver links. */
function identityOf(tool: Tool, { tasks }: Build): string | undefined {
  const isReplaced = tool === 'nvJitLink' && tasks[0]?.options.backend === 'driver';
  const library = isReplaced ? undefined : unlessMissing(() => libraryOf(tool));
  if (library) return `${library.path} ${library.version}`;
  return tool === 'nvJitLink' ? unlessMissing(() => releaseOf('driver')) : undefined;
}

/** The order in which options were written does not matter. */
function canonical({ source, options, ...rest }: Task): unknown {
  const { extraSources = {}, ...others } = options;
  const modules = [['', source] as const, ...Object.entries(extraSources)];
  return [
    rest,
    Object.entries(others).toSorted(([a], [b]) => (a < b ? -1 : 1)),
    modules.map(([name, module]) => [name, digestOf(module).toString('hex')]),
  ];
}

export function keyOf(build: Build, dependencies: string): string {
  const { pipeline, target, tasks } = build;
  const tools = [...pipeline.tools, ...(target === 'fatbin' ? (['nvFatbin'] as const) : [])];
  const description = [
    coreVersion(),
    pipeline.backend,
    tools.map((tool) => identityOf(tool, build)),
    appendedFlags(),
    target,
    tasks.map(canonical),
    dependencies,
  ];
  return digestOf(JSON.stringify(description)).toString('hex');
}
