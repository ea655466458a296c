// Preloaded in place of a GPU. At exit it prints the first launch, and any misuse of the driver.
import { isMainThread } from 'node:worker_threads';
import { fake } from '../fake-driver/load.mjs';

for (const symbol of ['saxpy', '_Z5saxpyfPKfPfm']) fake.declareKernel(symbol, [4, 8, 8, 8]);

if (isMainThread) {
  process.on('exit', () => {
    const [launch] = fake.takeLaunches();
    if (launch?.parameters.length === 0) {
      console.log(`Launched a kernel on ${launch.block[0]} threads`);
    } else if (launch) {
      const [a, , , n] = launch.parameters;
      const values = `${a.readFloatLE()} and ${n.readBigUInt64LE()}`;
      const [name] = /[a-z]{2,}(?=fPK|$)/.exec(launch.kernel);
      console.log(`Launched ${name} on ${launch.block[0]} threads with ${values}`);
    }
    for (const violation of fake.takeViolations()) console.error(violation);
  });
}
