import { Command } from 'commander';
import { coreVersion } from '../common/version.js';
import { compileCommand } from './compile.js';
import { devicesCommand } from './devices/command.js';
import { doctorCommand } from './doctor/command.js';
import { installCommand } from './install.js';

const command = new Command('cuda-ts')
  .description('CUDA for TypeScript')
  .version(coreVersion())
  .addCommand(doctorCommand())
  .addCommand(installCommand())
  .addCommand(devicesCommand())
  .addCommand(compileCommand());

try {
  await command.parseAsync();
} catch (error) {
  // An error with a code is about the input or the machine, and its message says it all.
  if (!(error instanceof Error && 'code' in error)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
