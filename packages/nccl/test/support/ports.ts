import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';

export async function serve(onSocket = () => undefined) {
  const server = createServer(onSocket);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server;
}

export async function freePort() {
  const server = await serve();
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
