import { expect, test } from 'vitest';
import { thrownBy } from '../../../test/support.js';
import { placementIn } from '../dist/environment.js';

const secret = { CUDA_TS_JOB_SECRET: 'hush' };
const torchrun = {
  RANK: '5',
  WORLD_SIZE: '8',
  LOCAL_RANK: '1',
  LOCAL_WORLD_SIZE: '4',
  MASTER_ADDR: 'node1',
  MASTER_PORT: '29500',
};
const mpirun = {
  OMPI_COMM_WORLD_RANK: '3',
  OMPI_COMM_WORLD_SIZE: '4',
  OMPI_COMM_WORLD_LOCAL_RANK: '1',
  OMPI_COMM_WORLD_LOCAL_SIZE: '2',
  PMIX_NAMESPACE: 'prterun-a-1@1',
};
const srun = {
  SLURM_PROCID: '2',
  SLURM_STEP_NUM_TASKS: '4',
  SLURM_LOCALID: '0',
  SLURM_STEP_NUM_NODES: '2',
  SLURM_STEP_NODELIST: 'rack[1-2]-gpu[03,07-09],spare',
  SLURM_JOB_ID: '10',
  SLURM_STEP_ID: '3',
};

test.each([
  ['torchrun', torchrun, [5, 8, 1], { host: 'node1', port: 29501 }],
  [
    'torchrun on IPv6',
    { ...torchrun, MASTER_ADDR: 'fd00::1' },
    [5, 8, 1],
    { host: 'fd00::1', port: 29501 },
  ],
  ['srun', srun, [2, 4, 0], { host: 'rack1-gpu03', port: 20973 }],
  ['torchrun in srun', { ...srun, ...torchrun }, [5, 8, 1], { host: 'node1', port: 29501 }],
  [
    'mpirun in srun',
    { ...srun, ...mpirun, CUDA_TS_RENDEZVOUS: 'a:7' },
    [3, 4, 1],
    { host: 'a', port: 7 },
  ],
])('%s across machines', (_, env, [rank, size, localRank], address) => {
  const meeting = { address, secret: 'hush' };
  expect(placementIn({ ...env, ...secret })).toEqual({ rank, size, localRank, meeting });
  expect(thrownBy(() => placementIn(env))).toMatchObject({
    code: 'ERR_NO_JOB',
    message: expect.stringMatching(/secret/),
  });
});

test.each([
  [{ ...torchrun, LOCAL_WORLD_SIZE: '8' }, 'MASTER_PORT'],
  [{ ...torchrun, LOCAL_WORLD_SIZE: '8' }, 'TORCHELASTIC_RESTART_COUNT'],
  [{ ...torchrun, LOCAL_WORLD_SIZE: '8' }, 'CUDA_TS_JOB_SECRET'],
  [{ ...mpirun, OMPI_COMM_WORLD_LOCAL_SIZE: '4' }, 'PMIX_NAMESPACE'],
  [{ ...srun, SLURM_STEP_NUM_NODES: '1' }, 'SLURM_STEP_ID'],
])('jobs on one machine stay off the network, and apart (%#)', (env, name) => {
  const [one, other] = [env, { ...env, [name]: '1' }].map((each) => placementIn(each).meeting);
  expect(one.address.path).toMatch(/^\0cuda-ts-/);
  expect(other.address.path).not.toBe(one.address.path);
});

test.each([
  [{}, /cuda-ts run/],
  [{ SLURM_PROCID: '0', SLURM_NTASKS: '4' }, /no rank of a job/],
  [{ ...mpirun, ...secret }, /CUDA_TS_RENDEZVOUS/],
  [{ ...torchrun, RANK: '8' }, /RANK must be an integer from 0 to 7/],
  [{ ...torchrun, WORLD_SIZE: '0x8' }, /WORLD_SIZE must be a whole number/],
  [{ ...torchrun, CUDA_TS_RENDEZVOUS: 'node1' }, /CUDA_TS_RENDEZVOUS must be a host and a port/],
])('what is missing or wrong is named (%#)', (env, message) => {
  expect(() => placementIn(env)).toThrow(message);
});
