import { basename } from 'node:path';
import { findBitcode } from '@cuda-ts/pathfinder';
import { hashOf } from '../../common/digest.js';
import { readFile } from '../../common/file-steps.js';
import type { Steps } from '../../common/steps.js';
import { virtualArch } from '../arch.js';
import { runHere, runIsolated } from '../backends/isolation.js';
import type { Output } from '../backends/job.js';
import { CompileError } from '../errors.js';
import type { Variant } from '../formats/contents.js';
import { decodeText, readPtx } from '../formats/ptx.js';
import { mergeKernels } from '../kernel-table.js';
import { backendOf } from '../linking/plan.js';
import { linkAlone } from '../linking/run.js';
import { settingsOf } from '../linking/settings.js';
import { declarationOf } from '../names.js';
import { checkIrNesting } from '../nesting.js';
import type { CheckedOptions } from '../options/table.js';
import { cannotTakeEffect, flagsFor, usesIn } from '../options/translate.js';
import type { CodeParts } from '../parts.js';
import { checkIr } from '../source-text.js';
import type { Pipeline, Task } from './language.js';
import { assemble } from './ptx.js';

function flagsOf(task: Task, makesLto = task.target === 'ltoir'): string[] {
  const lto = makesLto ? ['-gen-lto'] : [];
  return [`-arch=${virtualArch(task.arch)}`, ...lto, ...flagsFor('NVVM', task)];
}

function linkOptionsOf(task: Task): CheckedOptions {
  const forLinker = usesIn('NVVM', task).filter(([, { atLink }]) => atLink);
  const options = Object.fromEntries(forLinker.map(([name, , value]) => [name, value]));
  return { ...options, arch: [task.arch] };
}

function modulesOf({ name, source, options }: Task): { name: string; source: Task['source'] }[] {
  const extra = Object.entries(options.extraSources ?? {});
  return [{ name, source }, ...extra.map(([each, module]) => ({ name: each, source: module }))];
}

function isText(task: Task): boolean {
  return modulesOf(task).every(({ source }) => typeof source === 'string');
}

function* readLibdevice({ options, record }: Task): Steps<Uint8Array | undefined> {
  if (!options.useLibdevice) return undefined;
  const { path } = findBitcode('device');
  const bytes = yield* readFile(path);
  record?.addContents(path, hashOf(bytes));
  return bytes;
}

/** CUDA 12's verifier refuses some intrinsics that compile, such as `llvm.copysign`. */
function refusesOnlyIntrinsics(log: string): boolean {
  const intrinsics = log.match(/^\s*Unsupported intrinsic:/gm)?.length;
  return intrinsics !== undefined && intrinsics === log.match(/\bError:/g)?.length;
}

function* compileTo(target: 'ptx' | 'ltoir', task: Task): Steps<Output> {
  task.record?.addVariable('NVVM_IR_VER_CHK');
  const flags = flagsOf(task, target === 'ltoir');
  // LTO-IR records the name, which must not tell where it was built.
  const inputs = modulesOf(target === 'ltoir' ? { ...task, name: basename(task.name) } : task);
  const job = { inputs, libdevice: yield* readLibdevice(task), flags, target };
  try {
    const run = isText(task) ? runHere : runIsolated;
    return yield* run({ backend: 'NVVM', job: { ...job, verifies: true } });
  } catch (error) {
    if (!(error instanceof CompileError && refusesOnlyIntrinsics(error.log))) throw error;
    return yield* runIsolated({ backend: 'NVVM', job: { ...job, verifies: false } });
  }
}

/** Reads the PTX, and throws for the mistakes that libNVVM reports as success. */
function readChecked({ name, options }: Task, ptx: string): Variant {
  if (!ptx.includes('.version')) {
    throw new CompileError(`${name} gave no PTX: extraFlags ask for other output`);
  }
  const contents = readPtx(ptx);
  const missing = contents.externals.find((symbol) => symbol.startsWith('__nv_'));
  if (missing) {
    const advice = options.useLibdevice
      ? 'libdevice does not have'
      : 'needs { useLibdevice: true }';
    throw new CompileError(`${name} calls ${missing}, which ${advice}`);
  }
  const asked = (['debug', 'lineinfo'] as const).find((option) => options[option]);
  if (asked && !/^\s*\.(loc|file)\s/m.test(ptx)) {
    throw cannotTakeEffect(asked, `${name} has no debug metadata`);
  }
  return contents;
}

/** LTO drops a kernel that is not in `@llvm.used`, so a trial link checks that all are kept. */
function* toLtoir(task: Task, ptx: CodeParts): Steps<CodeParts> {
  const { name, arch } = task;
  const { bytes, log } = yield* compileTo('ltoir', task);
  const parts = { ...ptx, type: 'ltoir', bytes, log } as const;
  const kept = new Set((yield* linkAlone(parts, arch)).kernels.map(({ symbol }) => symbol));
  const dropped = ptx.kernels.filter(({ symbol }) => !kept.has(symbol));
  if (dropped.length === 0) return parts;
  const names = dropped.map(({ symbol }) => declarationOf(symbol).name).join(', ');
  throw new CompileError(`A link would drop ${names}, which ${name} does not list in @llvm.used`);
}

export const nvvm: Pipeline = {
  backend: 'NVVM',
  tools: ['NVVM', 'nvJitLink'],
  defaultName: 'program.ll',
  targets: ['cubin', 'ptx', 'ltoir'],
  checkSource: checkIr,

  // oxlint-disable-next-line require-yield
  *flags(task): Steps<string[]> {
    if (task.target !== 'cubin') return flagsOf(task);
    const options = linkOptionsOf(task);
    return [...flagsOf(task), ...flagsFor(backendOf(options), { options })];
  },

  *compile(task): Steps<CodeParts> {
    for (const { name, source } of modulesOf(task)) {
      if (typeof source === 'string') checkIrNesting(name, source);
    }
    const { bytes, log } = yield* compileTo('ptx', task);
    const kernels = mergeKernels(readChecked(task, decodeText(bytes)).kernels);
    const [isOwn, settings] = [isText(task), settingsOf('nvvm', task.options)];
    const ptx: CodeParts = { name: task.name, isOwn, settings, type: 'ptx', bytes, log, kernels };
    if (task.target === 'ltoir') return yield* toLtoir(task, ptx);
    return task.target === 'cubin' ? yield* assemble(ptx, linkOptionsOf(task)) : ptx;
  },

  searchPaths: ({ options }) => (options.useLibdevice ? [findBitcode('device').path] : []),
};
