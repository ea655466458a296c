// What the real NCCL does without a GPU. It comes in the package that has its header.
import { dirname, join } from 'node:path';
import { selectToolkit } from '@cuda-ts/pathfinder';
import { describe, expect, test } from 'vitest';
import { printed, runScript } from '../../../../test/support.js';

const headers = process.env.CUDA_TS_TEST_HEADERS?.split(':').at(-3);

/** By default it has the C++ library that lies beside it. */
function withNccl(script, env = { LD_LIBRARY_PATH: join(headers, '../lib') }) {
  const prelude = `
    import { CallThread } from '@cuda-ts/bindings';
    import * as nccl from '@cuda-ts/bindings/nccl';`;
  return runScript(prelude + script, {
    // CUDA_TS_TOOLKIT would rule out NCCL_HOME.
    CUDA_TS_TOOLKIT: undefined,
    CUDA_PATH: selectToolkit().root,
    NCCL_HOME: dirname(headers),
    NCCL_SOCKET_IFNAME: 'lo',
    ...env,
  });
}

// The sanitizers preload the system's C++ library, which may be too old for it.
describe.runIf(headers && !process.env.CUDA_TS_TEST_SANITIZED)('the real NCCL', () => {
  test('tells its version and its errors', () => {
    const script = `
      console.log(await nccl.ncclGetVersion.async() === nccl.NCCL_VERSION_CODE);
      console.log(nccl.ncclGetErrorString(0), typeof nccl.ncclGetLastError(null));`;
    expect(withNccl(script)).toEqual(printed('true\nno error string'));
  });

  test("loads with the system's C++ library, or else with the cure in its error", () => {
    const script = 'console.log(await nccl.ncclGetVersion.async() > 0);';
    const [, cure] = /Start Node with LD_PRELOAD=(\S+)/.exec(withNccl(script, {}).stderr) ?? [];
    expect(withNccl(script, { LD_PRELOAD: cure })).toEqual(printed('true'));
  });

  test('makes ids that differ', () => {
    const script = `
      const ids = [await nccl.ncclGetUniqueId.async(), nccl.ncclGetUniqueId()];
      console.log(ids.map((id) => id.length).join(), Buffer.compare(...ids) !== 0);`;
    expect(withNccl(script)).toEqual(printed('128,128 true'));
  });

  test('has a group only on the thread that started it, and accepts our ncclSimInfo_t', () => {
    const script = `
      const [thread, other] = [new CallThread(), new CallThread()];
      await thread.call(nccl.ncclGroupStart);
      await thread.call(nccl.ncclGroupStart);
      await other.call(nccl.ncclGroupEnd).catch((error) => console.log(error.code));
      console.log(await thread.call(nccl.ncclGroupEnd), await thread.call(nccl.ncclGroupSimulateEnd));`;
    expect(withNccl(script)).toEqual(printed('ncclInvalidUsage\ntrue { estimatedTime: -1 }'));
  });
});
