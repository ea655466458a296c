// Preloaded in place of a GPU and NCCL. At exit it prints any misuse of them.
import { isMainThread } from 'node:worker_threads';
import { fake } from '../fake-nccl/load.mjs';

if (isMainThread) {
  process.on('exit', () => {
    for (const violation of fake.takeViolations()) console.error(violation);
  });
}
