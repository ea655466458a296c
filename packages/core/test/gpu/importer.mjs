// The other side of sharing.test.ts, as a worker or as a child process. It runs what it is sent.
import { parentPort } from 'node:worker_threads';
import * as core from '@cuda-ts/core';

const port = parentPort ?? process;
const reply = (message) => (parentPort ? parentPort.postMessage(message) : process.send(message));
const device = core.Device.get();
const side = { core, device, stream: device.createStream() };
const tasks = (source) =>
  import(`data:text/javascript,export default ${encodeURIComponent(source)}`);

port.on('message', ({ source, argument }) => {
  tasks(source)
    .then((task) => task.default(side, argument))
    .then(
      (value) => reply({ value }),
      (error) => reply({ error: `${error.code}: ${error.message}` }),
    );
});
