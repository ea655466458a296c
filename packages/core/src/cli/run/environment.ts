import { randomBytes } from 'node:crypto';

/** The variables of each rank of a new job. */
export function rankEnvironments(count: number, shareGpu: boolean): NodeJS.ProcessEnv[] {
  const common: NodeJS.ProcessEnv = {
    // All ranks are on this machine, so NCCL need not listen on the network.
    NCCL_SOCKET_IFNAME: 'lo',
    ...process.env,
    WORLD_SIZE: String(count),
    LOCAL_WORLD_SIZE: String(count),
    CUDA_TS_JOB_SECRET: randomBytes(32).toString('hex'),
  };
  // It would send the ranks to meet those of another job.
  delete common.CUDA_TS_RENDEZVOUS;
  return Array.from({ length: count }, (_, rank) => ({
    ...common,
    RANK: String(rank),
    LOCAL_RANK: String(rank),
    // NCCL refuses two ranks on one GPU, unless it takes them to be on different hosts.
    ...(shareGpu && { NCCL_HOSTID: `h${rank}`, NCCL_SOCKET_IFNAME: 'lo', NCCL_IB_DISABLE: '1' }),
  }));
}
