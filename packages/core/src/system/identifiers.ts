// UUIDs and PCI addresses, which CUDA and NVML write differently.

/** A UUID in lower case without its prefix, as `Device.uuid` is. Undefined for other text. */
export function bareUuid(text: string): string | undefined {
  return /^(?:GPU-|MIG-)?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i
    .exec(text)?.[1]
    ?.toLowerCase();
}

export function pciAddress(domain: number, bus: number, device: number, unit = 0): string {
  const hex = (value: number, digits: number): string =>
    value.toString(16).toUpperCase().padStart(digits, '0');
  return `${hex(domain, 4)}:${hex(bus, 2)}:${hex(device, 2)}.${unit}`;
}

/** A PCI address as `Device.pciBusId` is. Undefined for other text. */
export function parsePciAddress(text: string): string | undefined {
  const match = /^(?:([\da-f]{1,8}):)?([\da-f]{1,2}):([\da-f]{1,2})\.([0-7])$/i.exec(text);
  if (!match) return undefined;
  const part = (index: number): number => Number.parseInt(match[index] ?? '0', 16);
  return pciAddress(part(1), part(2), part(3), part(4));
}
