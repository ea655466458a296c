import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { readQuery } from './query.js';
import { Refusal } from './refusal.js';
import type { Index } from './search.js';

const mostBytes = 2 ** 20;
const mostAtOnce = 64;
let underWay = 0;

/** All that the headers can tell is refused before the body is read. */
function admit({ url, method, headers }: IncomingMessage): void {
  if (url !== '/search') throw new Refusal(404, 'POST a query to /search.');
  if (method !== 'POST') throw new Refusal(405, 'POST a query to /search.');
  const length = headers['content-length'];
  if (length === undefined) throw new Refusal(411, 'Give a Content-Length.');
  if (Number(length) > mostBytes) throw new Refusal(413, `Send at most ${mostBytes} bytes.`);
  if (underWay > mostAtOnce) throw new Refusal(503, 'Too many requests are under way.');
}

async function answer(
  index: Index,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  underWay++;
  try {
    admit(request);
    const { vector, k } = readQuery(await text(request), index);
    const json = JSON.stringify(await index.search(vector, k));
    response.writeHead(200, { 'content-type': 'application/json' }).end(`${json}\n`);
  } catch (error) {
    if (request.readableAborted) return; // The client has gone.
    if (!(error instanceof Refusal)) console.error(error);
    const { status, message } = error instanceof Refusal ? error : new Refusal(500, 'It failed.');
    response.writeHead(status, { 'content-type': 'text/plain', allow: 'POST' }).end(`${message}\n`);
  } finally {
    underWay--;
  }
}

/** Listens on the loopback interface alone. Port 0 is any that is free. */
export async function serve(index: Index, port: number): Promise<Server> {
  const server = createServer({ requestTimeout: 30_000 }, (request, response) => {
    void answer(index, request, response);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return server;
}
