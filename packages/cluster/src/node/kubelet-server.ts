import { once } from 'node:events';
import { STATUS_CODES, type IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { messageOf } from '@headway-k8s/core/internal';
import { API_SERVER_NAME, type Credentials } from '../control-plane/credentials.js';
import { portOf } from '../network/ports.js';
import { PORT_FORWARD_PROTOCOL, servePortForward } from '../streaming/port-forward.js';
import { REMOTE_COMMAND_PROTOCOL, serveRemoteCommand } from '../streaming/remote-command.js';
import type { PodWorker } from './pod-worker.js';
import { HttpError, serveLog } from './serve-log.js';

type FindPod = (namespace: string, name: string) => PodWorker | undefined;

const SPDY = 'SPDY/3.1';

/** Serves `logs`, `exec` and `port-forward` to the API server only. Returns the port. */
export async function serveKubeletApi(address: string, credentials: Credentials, find: FindPod) {
  const tls = { ...credentials.node, ca: credentials.authority, requestCert: true };
  const server = createServer(tls, (request, response) => {
    try {
      const { route, pod, podName, container, query } = targetOf(request, find);
      if (route !== 'containerLogs') throw unserved(route);
      const which = `container "${container}" in pod "${podName}"`;
      serveLog(pod?.container(container), which, query, response);
    } catch (error) {
      response.writeHead(codeOf(error), { 'Content-Type': 'text/plain' }).end(messageOf(error));
    }
  });
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on('error', () => undefined).unshift(head);
    try {
      upgrade(request, socket, find);
    } catch (error) {
      socket.resume().end(upgradeErrorResponse(error));
    }
  });
  await once(server.listen(0, address), 'listening');
  return portOf(server);
}

function targetOf({ socket, url = '' }: IncomingMessage, find: FindPod) {
  const client = socket instanceof TLSSocket && socket.getPeerCertificate().subject.CN;
  if (client !== API_SERVER_NAME) throw new HttpError(403, 'only the API server may ask');
  const { pathname, searchParams: query } = new URL(url, 'https://node');
  const [, route = '', namespace = '', podName = '', container = ''] = pathname.split('/');
  return { route, pod: find(namespace, podName), podName, container, query };
}

function upgrade(request: IncomingMessage, socket: Duplex, find: FindPod): void {
  const { route, pod, podName, container, query } = targetOf(request, find);
  if (route !== 'exec' && route !== 'portForward') throw unserved(route);
  if (!pod || pod.isTerminated) throw new HttpError(404, `pod "${podName}" is not running`);
  const { access } = pod.sandbox;
  if (!access) {
    const verb = route === 'exec' ? route : 'port-forward';
    throw new HttpError(
      400,
      `${verb} needs Pods that are processes: nothing runs in a simulated Pod`,
    );
  }

  if (route === 'portForward') {
    switchProtocols(request, socket, PORT_FORWARD_PROTOCOL);
    void servePortForward(socket, access.connect);
    return;
  }
  const exec = access.execIn(container);
  if (!exec)
    throw new HttpError(400, `container "${container}" in pod "${podName}" is not running`);
  switchProtocols(request, socket, REMOTE_COMMAND_PROTOCOL);
  void serveRemoteCommand(socket, query, exec);
}

/** The API server turns kubectl's WebSockets into SPDY, but passes older WebSocket protocols on. */
function switchProtocols({ headers }: IncomingMessage, socket: Duplex, protocol: string): void {
  const offered = String(headers['x-stream-protocol-version']).split(/\s*,\s*/);
  if (headers.upgrade?.toUpperCase() !== SPDY || !offered.includes(protocol)) {
    const asked = headers['sec-websocket-protocol'] ?? offered.join(', ');
    throw new HttpError(
      400,
      `the local node speaks ${protocol} over ${SPDY}, not ${asked} over ${headers.upgrade ?? ''}`,
    );
  }
  socket.write(
    headOf(101, { Connection: 'Upgrade', Upgrade: SPDY, 'X-Stream-Protocol-Version': protocol }),
  );
}

const unserved = (route: string) =>
  new HttpError(
    501,
    `the local node serves logs, exec and port-forward, but not this request for /${route}`,
  );

const codeOf = (error: unknown) => (error instanceof HttpError ? error.code : 500);

/** A client reads the body as a Status, so plain text that parses as YAML would come out empty. */
function upgradeErrorResponse(error: unknown): string {
  const code = codeOf(error);
  const message = messageOf(error);
  const body = JSON.stringify({
    apiVersion: 'v1',
    kind: 'Status',
    status: 'Failure',
    code,
    message,
  });
  const headers = { 'Content-Type': 'application/json', 'Content-Length': Buffer.byteLength(body) };
  return headOf(code, { ...headers, Connection: 'close' }) + body;
}

function headOf(code: number, headers: Record<string, string | number>): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return `HTTP/1.1 ${code} ${STATUS_CODES[code] ?? ''}\r\n${lines.join('')}\r\n`;
}
