import { buildFakeMath } from '../fake-math/build.js';
import { buildFakeNccl } from '../fake-nccl/build.js';

export default function build() {
  const { headers } = JSON.parse(process.env.CUDA_TS_TEST_PLATFORMS);
  for (const [major, folders] of Object.entries(headers)) buildFakeMath(major, folders);
  buildFakeNccl(() => headers[13]);
}
