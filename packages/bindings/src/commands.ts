// Commands that a message tells the user to run.
import { fileURLToPath } from 'node:url';

/** One word for a POSIX shell, whatever is in it. */
export function shellWord(text: string): string {
  return /^[\w/.+=:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** By its path, so that it works from any folder and under any package manager. */
export function addonBuildCommand(): string {
  return `node ${shellWord(fileURLToPath(new URL('build-addons.js', import.meta.url)))}`;
}
