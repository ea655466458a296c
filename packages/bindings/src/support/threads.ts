import { availableParallelism } from 'node:os';

let count: number | undefined;

/** Twelve cores keep up with PCIe 5. Some are left free, since a preempted thread stalls the copy. */
export function copyThreads(): number {
  return (count ??= Math.min(Math.ceil(0.75 * availableParallelism()), 12));
}
