// Runs first-sort.ts in new processes that share a cache folder, which the first of them fills.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { selectToolkit } from '@cuda-ts/pathfinder';
import { benchPath, scratchFolder } from '../../harness/processes.js';
import type { Batch } from '../../harness/suite.js';

export function sortInLaterProcess(length: number): () => Batch {
  const folder = scratchFolder();
  const env = {
    ...process.env,
    CUDA_TS_CACHE: undefined,
    CUDA_TS_CACHE_DIR: folder,
    // It may be installed in the usual cache folder.
    CUDA_TS_TOOLKIT: selectToolkit().root,
  };
  const args = [benchPath('dist/contenders/compute/first-sort.js'), String(length)];
  const countFiles = (): number => readdirSync(folder, { recursive: true }).length;
  return () => {
    const before = countFiles();
    const output = execFileSync(process.execPath, args, { env, encoding: 'utf8' });
    const batch = JSON.parse(output) as Batch;
    const wasHit = before > 0 && countFiles() === before;
    return wasHit ? batch : { ...batch, confirmed: 0 };
  };
}
