import { hasCode } from '../../common/errors.js';
import type { Steps } from '../../common/steps.js';
import { CompileError, LinkError } from '../errors.js';
import { encodePtx, readPtx } from '../formats/ptx.js';
import { mergeKernels } from '../kernel-table.js';
import { link } from '../linking/link.js';
import { backendOf, planLink } from '../linking/plan.js';
import type { CheckedOptions } from '../options/table.js';
import { cannotTakeEffect, usesIn } from '../options/translate.js';
import type { CodeParts } from '../parts.js';
import { checkSource } from '../source-text.js';
import type { Pipeline, Task } from './language.js';

/** Makes a cubin by linking a Program's PTX by itself. A failure is reported as a CompileError. */
export function* assemble(ptx: CodeParts, options: CheckedOptions): Steps<CodeParts> {
  try {
    const cubin = yield* link([ptx], { ...options, name: ptx.name }, 'cubin');
    return { ...cubin, log: ptx.log + cubin.log };
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    const summary = error.summary.replace(
      /(could not be added to the|did not) link$/,
      'did not compile',
    );
    throw new CompileError(summary, error.log, { cause: error.cause });
  }
}

function partsOf({ source, name }: Task<string>): CodeParts {
  try {
    const kernels = mergeKernels(readPtx(source).kernels);
    return { type: 'ptx', bytes: encodePtx(source), name, log: '', kernels };
  } catch (cause) {
    if (!hasCode(cause, 'ERR_INVALID_CODE')) throw cause;
    throw new CompileError(`${name} did not compile`, `${name}: error: ${cause.message}`, {
      cause,
    });
  }
}

/** For the target 'ptx' the source is assembled only as a check, so an option would have no effect. */
function optionsOf({ options, arch, target }: Task<string>): CheckedOptions {
  const uses = target === 'ptx' ? usesIn(backendOf(options), { options }) : [];
  const [name] = uses.find(([, { flag }]) => flag !== undefined) ?? [];
  if (name) throw cannotTakeEffect(name, "PTX is left as it is for the target 'ptx'");
  return { ...options, arch: [arch] };
}

export const ptx: Pipeline<string> = {
  backend: 'nvJitLink',
  tools: ['nvJitLink'],
  defaultName: 'program.ptx',
  targets: ['cubin', 'ptx'],
  checkSource,

  *flags(task): Steps<string[]> {
    return (yield* planLink([partsOf(task)], optionsOf(task), 'cubin')).flags;
  },

  *compile(task): Steps<CodeParts> {
    const parts = partsOf(task);
    const assembling = assemble(parts, optionsOf(task));
    if (task.target === 'cubin') return yield* assembling;
    try {
      yield* assembling;
    } catch (error) {
      // Undefined symbols or a lack of kernels are fine in PTX that will be linked with other code.
      const isIncomplete = /Undefined reference|gave no kernel/;
      if (!(error instanceof CompileError && isIncomplete.test(error.message))) throw error;
    }
    return parts;
  },
};
