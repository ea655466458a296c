import { build } from '../lib/build.js';

export function run(): Promise<void> {
  return build();
}
