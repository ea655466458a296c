import { Refusal } from './refusal.js';
import type { Index } from './search.js';

function parse(body: string): { vector?: unknown; k?: unknown } {
  try {
    return Object(JSON.parse(body)) as object;
  } catch {
    throw new Refusal(400, 'The body must be JSON.');
  }
}

function directionOf(vector: number[]): Float32Array {
  // Divided by its largest element first, a vector's length can neither overflow nor underflow.
  const largest = Math.max(...vector.map(Math.abs));
  if (largest === 0) throw new Refusal(400, '"vector" must not be all zeros.');
  const scaled = vector.map((x) => x / largest);
  const length = Math.hypot(...scaled);
  return Float32Array.from(scaled, (x) => x / length);
}

/** Checks the body of a request, and scales its vector to a length of 1. */
export function readQuery(body: string, index: Index): { vector: Float32Array; k: number } {
  const { dimensions, mostNeighbours } = index;
  const { vector, k = Math.min(10, mostNeighbours) } = parse(body);
  if (!Array.isArray(vector) || vector.length !== dimensions || !vector.every(Number.isFinite)) {
    throw new Refusal(400, `"vector" must be a list of ${dimensions} finite numbers.`);
  }
  if (typeof k !== 'number' || !Number.isInteger(k) || k < 1 || k > mostNeighbours) {
    throw new Refusal(400, `"k" must be a whole number from 1 to ${mostNeighbours}.`);
  }
  return { vector: directionOf(vector as number[]), k };
}
