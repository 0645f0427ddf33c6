import { PassThrough } from 'node:stream';
import { VirtualClock } from '../time/virtual-clock.fixture.js';
import { ApiClient } from './api-client.js';

/** A transport whose every reply is given by the test, for what a real server cannot be made to do on cue. */
export function scriptedServer(answer: (request) => unknown, options = {}) {
  const clock = new VirtualClock();
  const requests = [];
  const logged = [];
  const transport = {
    server: 'https://scripted',
    close() {},
    async send({ method, path, body, signal }) {
      const url = new URL(path, this.server);
      const query = Object.fromEntries(url.searchParams);
      const request = {
        method,
        path: url.pathname,
        query,
        at: clock.elapsed,
        body: body && JSON.parse(body),
      };
      requests.push(request);
      const reply = await answer(request);
      const stream =
        reply.stream ?? new PassThrough({ encoding: 'utf8' }).end(JSON.stringify(reply.json ?? {}));
      signal.addEventListener('abort', () => stream.destroy(signal.reason));
      return { status: reply.status ?? 200, headers: reply.headers ?? {}, body: stream };
    },
  };
  const log = (message: string) => logged.push(message);
  const client = new ApiClient(transport, 'default', { clock, ...options });
  const logger = { error: log, warn: log, info: log, debug: log };
  return {
    clock,
    client,
    requests,
    logged,
    environment: { clock, client, logger, random: () => 0.5 },
  };
}

export const never = () => new Promise(() => undefined);

export function failure(status: number, more = {}, headers = {}) {
  return {
    status,
    headers,
    json: { kind: 'Status', code: status, message: `failed with ${status}`, ...more },
  };
}

/** A watch response that stays open. */
export function openWatch() {
  const stream = new PassThrough({ encoding: 'utf8' });
  return {
    stream,
    emit: (type: string, object: object) => stream.write(`${JSON.stringify({ type, object })}\n`),
  };
}

export function stored(
  name: string,
  resourceVersion: string | number,
  { uid = `uid-${name}`, ...metadata } = {},
) {
  const whole = {
    name,
    namespace: 'default',
    uid,
    resourceVersion: String(resourceVersion),
    ...metadata,
  };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: whole };
}
