import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describeWithNccl } from '../../../../../test/gpu.js';
import { findNccl } from '../../../../../test/libraries.js';
import { folderWith } from '../../../../../test/support.js';
import { threadScenarios } from '../../scenarios/threads.js';
import { ranksOn } from '../../support/ranks.js';

function withSeveralHosts() {
  const folder = folderWith({ 'lib/libnccl.so.2': '' });
  const [library, copies] = [join(folder, 'lib/libnccl.so.2'), join(folder, 'copy')];
  const source = fileURLToPath(new URL('../../support/several-hosts.cc', import.meta.url));
  execFileSync('c++', ['-shared', '-fPIC', source, '-ldl', `-o${library}`]);
  for (const number of [0, 1]) copyFileSync(findNccl(), copies + number);
  return { NCCL_HOME: folder, TEST_NCCL_COPIES: copies };
}

describeWithNccl('ranks in one process', () => {
  threadScenarios(ranksOn({ isFake: false }), withSeveralHosts);
});
