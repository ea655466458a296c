import { hashOf } from '../../common/digest.js';
import { hasCode, withAdvice } from '../../common/errors.js';
import { type Steps, together } from '../../common/steps.js';
import { realArch, virtualArch } from '../arch.js';
import { type FatbinEntry, runNvFatbin } from '../backends/nvfatbin.js';
import { isOlder } from '../backends/releases.js';
import { CompileError } from '../errors.js';
import { mergeKernels } from '../kernel-table.js';
import { declarationOf } from '../names.js';
import { chosenBackend, refuseReports, releaseOfBackend } from '../options/translate.js';
import { showParameters } from '../parameter.js';
import { type CodeParts, unitsOf } from '../parts.js';
import { mergeTypes, showStructs } from '../type-table.js';
import type { Pipeline, Task, Tasks } from './language.js';

/** As with nvcc, `sm_90` stands for a cubin and `compute_90` for PTX. */
export function fatbinTasks(
  { backend }: Pipeline,
  common: Omit<Task, 'arch' | 'target'>,
  archs: readonly string[],
): Tasks {
  let { options } = common;
  if (archs.length > 1) {
    refuseReports(options, 'a fatbin takes one for each architecture');
    // Otherwise the symbols in an anonymous namespace differ from one compile to the next.
    if (
      backend === 'NVRTC' &&
      !isOlder(releaseOfBackend(chosenBackend(backend, options)), '12.9')
    ) {
      const identity = hashOf(JSON.stringify([hashOf(common.source), common.name, options]));
      options = { frandomSeed: identity.slice(0, 16), ...options };
    }
  }
  return archs.map((arch): Task => {
    const target = arch.startsWith('compute') ? 'ptx' : 'cubin';
    return { ...common, options, arch: realArch(arch), target };
  }) as Tasks;
}

/** An ObjectCode keeps one symbol and one signature for a kernel, so all architectures must agree. */
function checkAgreement(tasks: readonly Task[], all: readonly CodeParts[]): void {
  const seen = new Map<string, { description: string; arch: string | undefined }>();
  all.forEach(({ kernels, types }, i) => {
    const arch = tasks[i]?.arch;
    for (const { symbol, parameters = [] } of kernels) {
      const { name, parameterList } = declarationOf(symbol);
      const description = symbol + showParameters(parameters) + showStructs(types, parameters);
      const first = seen.get(name + parameterList) ?? { description, arch };
      seen.set(name + parameterList, first);
      if (first.description === description || first.arch === arch) continue;
      const forms = `${first.description} for ${first.arch}, but ${description} for ${arch}`;
      throw new CompileError(`One fatbin cannot hold the kernel ${name}: it is ${forms}`);
    }
  });
}

function* compileEntry(pipeline: Pipeline, task: Task): Steps<CodeParts> {
  try {
    return yield* pipeline.compile(task);
  } catch (error) {
    if (task.target !== 'ptx' || !hasCode(error, 'ERR_UNSUPPORTED_OPTION', 'ERR_COMPILE'))
      throw error;
    throw withAdvice(
      error,
      `\nThis is of the fatbin's entry ${virtualArch(task.arch)}, which is PTX.`,
    );
  }
}

export function* compileFatbin(pipeline: Pipeline, tasks: readonly Task[]): Steps<CodeParts> {
  const all = yield* together(tasks.map((task) => compileEntry(pipeline, task)));
  const [first] = all as [CodeParts];
  const log = [...new Set(all.map((parts) => parts.log))].join('');
  if (first.bytes.length === 0) return { ...first, type: 'fatbin', log };
  checkAgreement(tasks, all);

  const entries = all.map(({ type, bytes }, i): FatbinEntry => {
    if (type !== 'ptx') return { form: 'cubin', arch: tasks[i]?.arch ?? '', bytes };
    // A source in PTX keeps its own `.target`, which may differ from the task's.
    return { form: 'ptx', arch: unitsOf({ type, bytes })[0]?.[0]?.arch ?? '', bytes };
  });
  const kernels = mergeKernels(all.flatMap((parts) => parts.kernels));
  const bytes = yield* runNvFatbin(entries);
  return { ...first, type: 'fatbin', bytes, log, kernels, types: mergeTypes(all) };
}
