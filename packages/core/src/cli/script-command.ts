// What the commands that run a script have in common.
import { accessSync, constants, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Command } from 'commander';
import { unlessCode, wrongValue } from '../common/errors.js';

/** A command whose own options come before the script, and the script's after it. */
export function scriptCommand(name: string): Command {
  return new Command(name)
    .argument('<script>', 'the file for Node to run')
    .argument('[args...]', "the script's own arguments")
    .passThroughOptions();
}

/** Returns the absolute path, which Node cannot take for one of its options. */
export function checkScript(script: string): string {
  accessSync(script, constants.R_OK);
  const path = resolve(script);
  // Node also runs a folder that has a main file.
  const findMain = (): string => createRequire(path).resolve(path);
  if (statSync(path).isDirectory() && !unlessCode('MODULE_NOT_FOUND', findMain)) {
    throw wrongValue('The script', 'a file', script);
  }
  return path;
}
