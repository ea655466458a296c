import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Exit, forwardSignals } from './signals.js';

export interface Ending extends Exit {
  /** We were told to stop meanwhile. */
  readonly wasInterrupted: boolean;
}

/** Runs a program on our terminal, and outlives it even after Ctrl-C, so as to report on it. */
export async function runInForeground(
  command: string,
  args: readonly string[],
  env = process.env,
): Promise<Ending> {
  const child = spawn(command, args, { stdio: 'inherit', env });
  let wasInterrupted = false;
  const stopForwarding = forwardSignals(['SIGINT', 'SIGTERM'], (signal) => {
    wasInterrupted = true;
    // The terminal sends Ctrl-C to the program too.
    if (signal !== 'SIGINT') child.kill(signal);
  });
  try {
    await once(child, 'exit');
  } finally {
    stopForwarding();
  }
  return { status: child.exitCode, signal: child.signalCode, wasInterrupted };
}
