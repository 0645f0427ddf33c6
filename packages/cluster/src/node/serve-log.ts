import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { LogQuery } from './container-log.js';
import type { ContainerWorker } from './container-worker.js';

/** An error response of the kubelet API. */
export class HttpError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** Serves `kubectl logs`. `which` names the container in an error. */
export function serveLog(
  container: ContainerWorker | undefined,
  which: string,
  query: URLSearchParams,
  response: ServerResponse,
): void {
  if (!container) throw new HttpError(400, `${which} is not available`);
  const isPrevious = query.get('previous') === 'true';
  const log = isPrevious ? container.previousLog : container.log;
  if (!log) {
    if (isPrevious) throw new HttpError(400, `previous terminated ${which} not found`);
    const { waiting } = container.status().state ?? {};
    const state = waiting ? `is waiting to start: ${waiting.reason ?? ''}` : 'never ran';
    throw new HttpError(400, `${which} ${state}`);
  }

  response.writeHead(200, { 'Content-Type': 'text/plain' }).flushHeaders();
  const limit = Number(query.get('limitBytes') ?? Infinity);
  // The pipeline fails only when the client disconnects.
  pipeline(firstBytes(log.read(queryOf(query)), limit), response).catch(() => undefined);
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
