import { prepareTests } from '../lib/vitest.js';

export async function run(args: string[]): Promise<void> {
  (await prepareTests('current'))(args);
}
