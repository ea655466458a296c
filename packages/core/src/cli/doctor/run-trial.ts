import { runChild } from '../../common/child-process.js';
import { runAsync } from '../../common/steps.js';
import { packageFile } from '../../package-file.js';
import type { Outcome } from './facts.js';
import type { Trials } from './trials.js';

const script = packageFile('dist/cli/doctor/trial-main.js');

export type RunTrial = <Name extends keyof Trials>(
  name: Name,
  ...argument: Parameters<Trials[Name]>
) => Promise<Outcome<Awaited<ReturnType<Trials[Name]>>>>;

/** Runs each trial in a child process, since a damaged library can crash it and a damaged driver hang it. */
export function trialRunner(seconds: number, env = process.env): RunTrial {
  return async (name, ...argument) => {
    const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
    const input = Buffer.from(JSON.stringify([name, ...argument]));
    try {
      const ended = await runAsync(runChild(script, input, env), signal);
      if (ended.answer.length > 0) return JSON.parse(ended.answer.toString()) as Outcome<never>;
      const how = ended.signal ?? `status ${ended.status}`;
      const message = `The process ended with ${how}. ${ended.stderr}`.trim();
      return { failure: { code: 'ERR_CRASHED', message } };
    } catch (error) {
      if (!signal.aborted) throw error;
      return { failure: { code: 'ERR_TIMED_OUT', message: `No answer came in ${seconds} s.` } };
    }
  };
}
