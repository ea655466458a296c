// Seeded choices. Each test starts from its own name, and so has the same cases when it runs alone.
import { beforeEach } from 'vitest';
import { seeded } from './support.js';

const state = Int32Array.of(seeded.seed);

beforeEach(({ task }) => {
  state[0] = seeded.seed;
  for (const byte of Buffer.from(task.name)) state[0] = word() ^ byte;
});

export function word() {
  state[0] += 0x9e3779b9;
  let bits = Math.imul(state[0] ^ (state[0] >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return (bits ^ (bits >>> 15)) >>> 0;
}

export const fraction = () => word() / 2 ** 32;
export const below = (limit) => Math.floor(fraction() * limit);
export const oneIn = (count) => below(count) === 0;
export const pick = (choices) => choices[below(choices.length)];

export function shuffled(items) {
  const result = [...items];
  for (let i = result.length - 1; i > 0; i--) {
    const j = below(i + 1);
    [result[i], result[j]] = [result[j], result[i]];
  }
  return result;
}
