// What `cuda-ts devices` prints for a person.
import type { Inventory, ListedDevice } from './inventory.js';
import { formatTable } from '../table.js';

type Labelled = readonly [label: string, device: ListedDevice];

function amount(value: number | undefined, unit = '', divisor = 1): string {
  return value === undefined ? '-' : `${Math.round(value / divisor)}${unit}`;
}

function share(
  part: number | undefined,
  whole: number | undefined,
  unit: string,
  divisor = 1,
): string {
  if (whole === undefined) return amount(part, unit, divisor);
  return `${amount(part, '', divisor)} / ${amount(whole, unit, divisor)}`;
}

function deviceRow([label, device]: Labelled): string[] {
  const { memory, power, throttleReasons } = device;
  return [
    label,
    device.name,
    device.pciBusId ?? '-',
    share(memory?.used, memory?.total, ' MiB', 2 ** 20),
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
    amount(usedMemory, ' MiB', 2 ** 20),
    kinds.join(', '),
    // Another user chooses this text, and it must not steer the terminal.
    name.replaceAll(/\p{Cc}/gu, '?'),
  ]);
}

export function describeInventory({ versions, devices }: Inventory): string {
  const all = devices.flatMap((gpu): Labelled[] => [
    [String(gpu.index), gpu],
    ...gpu.migDevices.map((part): Labelled => [`${gpu.index}:${part.index}`, part]),
  ]);
  const heading = [
    'GPU',
    'name',
    'PCI',
    'memory',
    'busy',
    'temp',
    'power',
    'clock',
    'throttled by',
  ];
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
