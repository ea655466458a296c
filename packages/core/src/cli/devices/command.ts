import { Command } from 'commander';
import { formatTable, toJson } from '../output.js';
import { type Inventory, type ListedDevice, takeInventory } from './inventory.js';

type Labelled = readonly [label: string, device: ListedDevice];

const heading = ['GPU', 'name', 'PCI', 'memory', 'busy', 'temp', 'power', 'clock', 'throttled by'];

const mebibytes = (bytes: number | undefined): number | undefined => bytes && bytes / 2 ** 20;

function amount(value: number | undefined, unit = ''): string {
  return value === undefined ? '-' : `${Math.round(value)}${unit}`;
}

function share(part: number | undefined, whole: number | undefined, unit: string): string {
  if (whole === undefined) return amount(part, unit);
  return `${amount(part)} / ${amount(whole, unit)}`;
}

function deviceRow([label, device]: Labelled): string[] {
  const { memory, power, throttleReasons } = device;
  return [
    label,
    device.name,
    device.pciBusId ?? '-',
    share(mebibytes(memory?.used), mebibytes(memory?.total), ' MiB'),
    amount(device.utilization?.gpu, '%'),
    amount(device.temperature?.gpu, ' °C'),
    share(power?.watts, power?.limitWatts, ' W'),
    amount(device.clocks?.multiprocessor?.current, ' MHz'),
    throttleReasons?.filter((reason) => reason !== 'idle').join(', ') ?? '',
  ];
}

function processRows([label, { processes = [], migDevices }]: Labelled): string[][] {
  // A GPU lists those of its MIG devices too.
  if (migDevices.length > 0) return [];
  return processes.map(({ pid, usedMemory, kinds, name = '-' }) => [
    label,
    String(pid),
    amount(mebibytes(usedMemory), ' MiB'),
    kinds.join(', '),
    // Another user chooses this text, so it must not hold escape sequences.
    name.replaceAll(/\p{Cc}/gu, '?'),
  ]);
}

function describeInventory({ versions, devices }: Inventory): string {
  const all = devices.flatMap((gpu): Labelled[] => [
    [String(gpu.index), gpu],
    ...gpu.migDevices.map((part): Labelled => [`${gpu.index}:${part.index}`, part]),
  ]);
  const sections = [
    `Driver ${versions.driver}, for CUDA ${versions.cuda}`,
    all.length === 0
      ? 'It lists no GPU.'
      : formatTable([heading, ...all.map(deviceRow)], (i) => i >= 3 && i <= 7),
  ];
  const processes = all.flatMap(processRows);
  if (processes.length > 0) {
    const rows = [['GPU', 'pid', 'memory', 'kind', 'process'], ...processes];
    sections.push(formatTable(rows, (i) => i === 1 || i === 2));
  }
  return sections.join('\n\n');
}

async function run({ json }: { json?: true }): Promise<void> {
  const found = await takeInventory();
  console.log(json ? toJson(found) : describeInventory(found));
  for (const { device, message } of found.errors) console.error(`GPU ${device}: ${message}`);
  // A reading that needs privileges, such as the whole memory of a GPU under MIG, is no failure.
  if (found.errors.some(({ code }) => code !== 'NVML_ERROR_NO_PERMISSION')) process.exitCode = 1;
}

export function devicesCommand(): Command {
  return new Command('devices')
    .description('List the GPUs, with their memory, load, temperature, power and processes')
    .option('--json', 'print these readings and more as JSON')
    .action(run);
}
