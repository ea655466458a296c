// Runs the user's module of kernels in this process, for `cuda-ts compile`.
import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { hasCode, notSupported, unlessCode } from '../common/errors.js';
import { CompileError } from '../compiler/errors.js';

type Exports = Readonly<Record<string, unknown>>;

const installTsx = 'npm install --save-dev tsx';

/** The project's tsx comes first, since it takes more than Node does: enums, and `.js` for a `.ts` file. */
async function enableTypeScript(file: string): Promise<'tsx' | 'runtime'> {
  if (process.versions.bun ?? process.versions.deno) return 'runtime';
  const tsx = unlessCode('MODULE_NOT_FOUND', () => createRequire(resolve(file)).resolve('tsx'));
  if (tsx) {
    await import(pathToFileURL(tsx).href);
    return 'tsx';
  }
  if (Reflect.get(process.features, 'typescript')) return 'runtime';
  throw notSupported(
    `Node ${process.versions.node} does not run TypeScript, so it cannot import ${file}. ` +
      `Use Node 22.18 or newer, or run: ${installTsx}`,
  );
}

export function otherCoreError(file: string): CompileError {
  return new CompileError(
    `${file} imports another copy of @cuda-ts/core than this command's. ` +
      "Run its project's own, with npx cuda-ts",
  );
}

function cureFor(error: unknown, loader: string | undefined): string {
  const mayNeedTsx = hasCode(error, 'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX', 'ERR_MODULE_NOT_FOUND');
  if (loader === 'runtime' && mayNeedTsx) return `\nIf it is written for tsc, run: ${installTsx}`;
  const isCommonJs = loader === 'tsx' && String(error).includes('"cjs" output format');
  return isCommonJs ? '\nName it .mts, or give its package.json "type": "module"' : '';
}

/** An error with a code says it all in its message. Any other needs the user's lines of its stack. */
function describe(error: unknown): string {
  if (error instanceof Error && 'code' in error) return error.message;
  const notTheUsers =
    /\n +at .*(node:internal\/|[\\/]node_modules[\\/]|[\\/]dist[\\/]cli[-\\/]|\/bin\/cuda-ts\.js).*/g;
  return (error instanceof Error ? (error.stack ?? '') : inspect(error)).replaceAll(
    notTheUsers,
    '',
  );
}

/** Node would otherwise end in silence, with nothing written. */
function rejectWhenStuck(): Promise<never> {
  return new Promise((_, reject) => {
    process.once('beforeExit', () => reject(new CompileError('It awaits what never settles')));
  });
}

export async function importScript(file: string): Promise<Exports> {
  // For the usual message about a missing file.
  statSync(file);
  const loader = /ts$/i.test(file) ? await enableTypeScript(file) : undefined;
  try {
    const imported = import(pathToFileURL(resolve(file)).href) as Promise<Exports>;
    return await Promise.race([imported, rejectWhenStuck()]);
  } catch (error) {
    // Our own copy has a default architecture.
    if (hasCode(error, 'ERR_ARCH_REQUIRED')) throw otherCoreError(file);
    throw new CompileError(`Importing ${file} failed`, describe(error) + cureFor(error, loader));
  }
}

/** Ends the process once the command has printed all, whatever timers or servers the module has left. */
export function exitSoon(): void {
  setImmediate(() => {
    process.stdout.write('', () => process.stderr.write('', () => process.exit()));
  });
}
