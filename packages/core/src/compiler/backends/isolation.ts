/*
 * The linkers and libNVVM crash on some damage that no reader of ours can see, such as a changed
 * byte inside LTO-IR or bitcode. So binary input from elsewhere goes to them in a child process.
 * That also catches the errors that nvJitLink writes only to stderr. NVRTC runs there too when
 * macros may overflow its stack.
 */
import { deserialize, serialize } from 'node:v8';
import { findToolkits } from '@cuda-ts/pathfinder';
import { type Ended, runChild } from '../../common/child-process.js';
import { withCode } from '../../common/errors.js';
import { platform } from '../../common/platform/index.js';
import type { Steps } from '../../common/steps.js';
import { packageFile } from '../../package-file.js';
import { CompileError, LinkError } from '../errors.js';
import { runDriverLinker } from './driver-linker.js';
import { type LinkJob, namesOf, type CppJob, type NvvmJob, type Output } from './job.js';
import { runNvJitLink } from './nvjitlink.js';
import { runNvvm } from './nvvm.js';
import { libraryOf } from './releases.js';

export type Request =
  | { readonly backend: 'nvJitLink' | 'driver'; readonly job: LinkJob }
  | { readonly backend: 'NVVM'; readonly job: NvvmJob };

export type ChildRequest =
  | Request
  | {
      readonly backend: 'NVRTC';
      readonly job: CppJob;
      readonly nameExpressions: readonly string[];
    };

/** A failed build has a log, and any other failure a code. */
export type Reply =
  | { readonly output: Output }
  | {
      readonly failure: { readonly message: string; readonly log?: string; readonly code: string };
    };

export function runHere({ backend, job }: Request): Steps<Output> {
  if (backend === 'NVVM') return runNvvm(job);
  return backend === 'driver' ? runDriverLinker(job) : runNvJitLink(job);
}

/** Makes the child load the same library as this process would. */
function environmentFor(backend: ChildRequest['backend']): NodeJS.ProcessEnv {
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
  if (backend === 'driver') return env;
  const { path } = libraryOf(backend);
  const above = findToolkits().filter(({ root }) => platform.isInside(root, path));
  const [innermost] = above.toSorted((a, b) => b.root.length - a.root.length);
  return { CUDA_TS_TOOLKIT: innermost?.root, ...env };
}

function outputOf({ backend, job }: ChildRequest, reply: Reply | undefined, ended: Ended): Output {
  const BuildError = backend === 'NVVM' || backend === 'NVRTC' ? CompileError : LinkError;
  if (!reply) {
    const how = ended.signal ?? `exit code ${ended.status}`;
    const cause =
      backend === 'NVRTC'
        ? `${job.name}: its macros probably expand to code that is nested too deeply`
        : `${namesOf(job.inputs)}: an input is probably damaged`;
    throw new BuildError(`${backend} crashed (${how}) on ${cause}`, ended.stderr);
  }
  if ('output' in reply) return { ...reply.output, log: ended.stderr + reply.output.log };
  const { message, log, code } = reply.failure;
  if (log === undefined) throw withCode(code, new Error(message));
  throw new BuildError(message, ended.stderr + log);
}

export function* runIsolated<T extends Output>(request: ChildRequest): Steps<T> {
  const script = packageFile('dist/compiler/backends/isolated-main.js');
  const ended = yield* runChild(script, serialize(request), environmentFor(request.backend));
  const reply = ended.status === 0 ? (deserialize(ended.answer) as Reply) : undefined;
  const output = outputOf(request, reply, ended) as T;
  return { ...output, bytes: new Uint8Array(output.bytes) };
}
