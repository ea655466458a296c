// A user's script under a launcher. With `kill`, rank 1 dies and the others go on.
import { Communicator } from '@cuda-ts/nccl';

let comm = await Communicator.fromEnvironment({ timeout: 40_000 });
const stream = comm.device.createStream();
const sum = async () => {
  const x = await stream.upload(Int32Array.of(comm.rank + 1));
  console.log(`${(await stream.download(comm.allReduce(stream, x)))[0]} on ${comm.size}`);
};
// A loss before all have joined would fail their join.
comm.barrier(stream);
if (process.argv[2] === 'kill' && comm.rank === 1) {
  await stream.done();
  process.kill(process.pid, 'SIGKILL');
}
await sum().catch(async ({ code }) => {
  console.log(code);
  comm = await comm.shrink();
  await sum();
});
