import { hasCode } from '../../common/errors.js';

/** The process group of a detached child: the child, and what it starts. */
export class ProcessGroup {
  readonly #id: number;
  readonly #watchdog;
  #isClosed = false;

  constructor(id: number) {
    const { spawn } = process.getBuiltinModule('node:child_process');
    this.#id = id;
    // We cannot pass on a SIGKILL, but it closes this process's stdin, which then kills the group.
    this.#watchdog = spawn('/bin/sh', ['-c', `read line; kill -s KILL -- -${id}`], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    // An image with no shell runs without this safeguard.
    this.#watchdog.on('error', () => {});
  }

  signal(signal: NodeJS.Signals): void {
    // The id may be another group's by now.
    if (this.#isClosed) return;
    try {
      process.kill(-this.#id, signal);
    } catch (error) {
      // The group is empty, or has only processes of another user.
      if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
    }
  }

  /** Kills what is left of the group. */
  close(): void {
    this.signal('SIGKILL');
    this.#isClosed = true;
    if (this.#watchdog.pid !== undefined) this.#watchdog.kill('SIGKILL');
  }
}
