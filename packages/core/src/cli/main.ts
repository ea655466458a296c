import { Command } from 'commander';
import { hasCode } from '../common/errors.js';
import { coreVersion } from '../common/version.js';
import { compileCommand } from './compile.js';
import { devicesCommand } from './devices/command.js';
import { doctorCommand } from './doctor/command.js';
import { installCommand } from './install.js';
import { profileCommand } from './profile.js';
import { runCommand } from './run/command.js';
import { sanitizeCommand } from './sanitize.js';

const command = new Command('cuda-ts')
  .description('CUDA for TypeScript')
  .version(coreVersion())
  // Otherwise `install --version 12.9` would print our version, and seem to have installed.
  .enablePositionalOptions()
  .addCommand(doctorCommand().version(coreVersion()))
  .addCommand(installCommand())
  .addCommand(devicesCommand().version(coreVersion()))
  .addCommand(compileCommand().version(coreVersion()))
  .addCommand(runCommand().version(coreVersion()))
  .addCommand(sanitizeCommand().version(coreVersion()))
  .addCommand(profileCommand().version(coreVersion()));

export async function main(): Promise<void> {
  // A reader such as `head` may leave early, which is no failure of the command.
  process.stdout.on('error', (error) => {
    if (!hasCode(error, 'EPIPE')) throw error;
  });

  try {
    await command.parseAsync();
  } catch (error) {
    // An error with a code is about the input or the machine, and its message says it all.
    if (!(error instanceof Error && 'code' in error)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}
