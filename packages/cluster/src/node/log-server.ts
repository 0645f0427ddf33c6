import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { pipeline } from 'node:stream/promises';
import { TLSSocket } from 'node:tls';
import { API_SERVER_NAME, type Credentials } from '../control-plane/credentials.js';
import { portOf } from '../network/ports.js';
import type { ContainerLife } from './container-life.js';
import type { LogQuery } from './container-log.js';

type FindContainer = (namespace: string, pod: string, name: string) => ContainerLife | undefined;

/** Serves `kubectl logs` to the API server alone, and gives the port. */
export async function serveLogs(address: string, credentials: Credentials, find: FindContainer) {
  const tls = { ...credentials.node, ca: credentials.authority, requestCert: true };
  const server = createServer(tls, (request, response) => void answer(request, response, find));
  await once(server.listen(0, address), 'listening');
  return portOf(server);
}

async function answer(request: IncomingMessage, response: ServerResponse, find: FindContainer) {
  const refuse = (code: number, message: string) =>
    response.writeHead(code, { 'Content-Type': 'text/plain' }).end(message);
  const { socket } = request;
  const client = socket instanceof TLSSocket && socket.getPeerCertificate().subject.CN;
  if (client !== API_SERVER_NAME) return refuse(403, 'only the API server may ask');

  const { pathname, searchParams } = new URL(request.url ?? '', 'https://node');
  const [, route, namespace = '', pod = '', name = ''] = pathname.split('/');
  if (route !== 'containerLogs') {
    return refuse(501, 'the local node serves logs, but not exec, attach or port-forward');
  }
  const container = find(namespace, pod, name);
  const which = `container "${name}" in pod "${pod}"`;
  if (!container) return refuse(400, `${which} is not available`);

  const isPrevious = searchParams.get('previous') === 'true';
  const log = isPrevious ? container.previousLog : container.log;
  if (!log) {
    const { waiting } = container.status().state ?? {};
    if (isPrevious) return refuse(400, `previous terminated ${which} not found`);
    return refuse(
      400,
      `${which} ${waiting ? `is waiting to start: ${waiting.reason ?? ''}` : 'never ran'}`,
    );
  }

  response.writeHead(200, { 'Content-Type': 'text/plain' }).flushHeaders();
  const limit = Number(searchParams.get('limitBytes') ?? Infinity);
  // It fails only when the reader hangs up.
  return pipeline(firstBytes(log.read(queryOf(searchParams)), limit), response).catch(
    () => undefined,
  );
}

function queryOf(parameters: URLSearchParams): LogQuery {
  const { follow, timestamps, tailLines, sinceSeconds, sinceTime } = Object.fromEntries(parameters);
  const since = sinceSeconds ? Date.now() - Number(sinceSeconds) * 1000 : 0;
  return {
    follow: follow === 'true',
    timestamps: timestamps === 'true',
    tailLines: tailLines ? Number(tailLines) : undefined,
    since: sinceTime ? Date.parse(sinceTime) : since,
  };
}

async function* firstBytes(chunks: AsyncIterable<Buffer>, limit: number): AsyncGenerator<Buffer> {
  let left = limit;
  for await (const chunk of chunks) {
    yield chunk.subarray(0, left);
    left -= chunk.length;
    if (left <= 0) return;
  }
}
