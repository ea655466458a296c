import { Command } from 'commander';
import { toJson } from '../json.js';

async function run({ json }: { json?: true }): Promise<void> {
  // The other commands have no use for NVML's bindings.
  const [{ takeInventory }, { describeInventory }] = await Promise.all([
    import('./inventory.js'),
    import('./report.js'),
  ]);
  const found = await takeInventory();
  console.log(json ? toJson(found) : describeInventory(found));
  for (const { device, message } of found.errors) console.error(`GPU ${device}: ${message}`);
  // What a user may not read, such as all the memory of a GPU under MIG, is not broken.
  if (found.errors.some(({ code }) => code !== 'NVML_ERROR_NO_PERMISSION')) process.exitCode = 1;
}

export function devicesCommand(): Command {
  return new Command('devices')
    .description('List the GPUs, with their memory, load, temperature, power and processes')
    .option('--json', 'print these readings and more as JSON')
    .action(run);
}
