// The process of one trial. It reads what to try from stdin, and answers on descriptor 3.
import { readFileSync, writeFileSync } from 'node:fs';
import type { Outcome } from './facts.js';
import { trials, type Trials } from './trials.js';

const [name, argument] = JSON.parse(readFileSync(0, 'utf8')) as [keyof Trials, never];

async function attempt(): Promise<Outcome<unknown>> {
  try {
    return { value: await trials[name](argument) };
  } catch (error) {
    const { code = 'ERR_UNKNOWN', message } = error as Error & { code?: string };
    return { failure: { code, message } };
  }
}

void attempt().then((outcome) => writeFileSync(3, JSON.stringify(outcome)));
