import { accessSync, constants as fileModes } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import { checkInteger } from '../common/checks.js';
import { packageFile } from '../package-file.js';
import { checkTracePath } from '../profiler/save-trace.js';
import { runInForeground } from './foreground.js';
import { checkScript, scriptCommand } from './script-command.js';
import { statusOf } from './signals.js';

interface Options {
  out?: string;
  maxSpans?: string;
}

/** The module that does the profiling, with the options in its query. */
function preloadFor({ out, maxSpans }: Options): URL {
  const preload = pathToFileURL(packageFile('dist/cli/profile-preload.js'));
  if (out !== undefined) {
    // The script may change its folder, and should not run for an hour before this fails.
    const path = resolve(checkTracePath('--out', out));
    accessSync(dirname(path), fileModes.W_OK);
    preload.searchParams.set('out', path);
  }
  if (maxSpans !== undefined) {
    checkInteger('--max-spans', /^\d+$/.test(maxSpans) ? Number(maxSpans) : maxSpans);
    preload.searchParams.set('maxSpans', maxSpans);
  }
  return preload;
}

/** In a process of its own, where the script is the main module and has its own `process.argv`. */
async function run(script: string, args: string[], options: Options): Promise<void> {
  const preload = preloadFor(options);
  const command = [`--import=${preload.href}`, checkScript(script), ...args];
  const { status, signal } = await runInForeground(process.execPath, command);
  if (signal) console.error(`The script was ended by ${signal}.`);
  process.exitCode = statusOf({ status, signal });
}

export function profileCommand(): Command {
  return scriptCommand('profile')
    .description('Run a script, and print the GPU time of its kernels, copies and fills')
    .option('-o, --out <file>', "save the timeline, as .html or as .json (Chrome's trace format)")
    .option('--max-spans <count>', 'how many spans the timeline keeps (default: 1000000)')
    .action(run);
}
