import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '@headway-k8s/core/internal';
import { LOOPBACK } from '../../network/ports.js';
import { isRunning, replies, type Reply, type SimulatedJob } from './replies.js';
import { deploy, serveDetails, type SimulatedServe } from './serve.js';

export interface DashboardRequest {
  readonly namespace: string;
  readonly cluster: string;
  readonly verb: 'get' | 'submit' | 'stop' | 'getServe' | 'putServe';
  /** The job's id. It is empty in a request to Serve. */
  readonly id: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readonly<Record<string, unknown>>;
  /** The jobs that this cluster knows, by id. */
  readonly jobs: Map<string, SimulatedJob>;
  readonly serve: SimulatedServe;
}

interface Call {
  readonly method?: string;
  readonly path?: string;
  readonly headers: IncomingHttpHeaders;
  readonly body?: string;
}

export interface Dashboards {
  /** For the Ray operator's `--dashboard-url`. */
  readonly url: string;
  jobsOf(namespace: string, cluster: string): Map<string, SimulatedJob>;
  serveOf(namespace: string, cluster: string): SimulatedServe;
  /** Answers as the server would, for a caller in this process. */
  readonly respond: (call: Call) => Promise<Reply>;
  close(): Promise<void>;
}

/**
 * A hook that runs before each reply. It may change the jobs, delay, or return the reply itself.
 */
export type Director = (request: DashboardRequest) => Promise<Reply | undefined>;

const ROUTE =
  /^\/([^/]+)\/([^/]+)\/api\/(?:jobs\/([^/]*)(\/stop)?|(serve)\/applications\/(?:\?.*)?)$/;
const STOP_TAKES_MS = 200;

function answer({ verb, id, body, jobs, serve }: DashboardRequest): Reply {
  if (verb === 'getServe') return serveDetails(serve);
  if (verb === 'putServe') return deploy(serve, body);
  const job = jobs.get(id);
  if (verb === 'submit') {
    if (typeof body['entrypoint'] !== 'string') return replies.noEntrypoint;
    if (job) return replies.taken(id);
    jobs.set(id, { status: 'RUNNING', startTime: Date.now(), submitted: body });
    return replies.submitted(id);
  }
  if (!job) return replies.unknown(id);
  if (verb === 'get') return replies.details(id, job);
  const stop = () => {
    if (isRunning(job)) Object.assign(job, { status: 'STOPPED', endTime: Date.now() });
  };
  setTimeout(stop, STOP_TAKES_MS).unref();
  return replies.stopped(isRunning(job));
}

/** One server on loopback that stands in for the dashboard of every simulated Ray cluster. */
export async function serveDashboards(beforeReply: Director): Promise<Dashboards> {
  const heads = new Map<string, Pick<DashboardRequest, 'jobs' | 'serve'>>();
  const headOf = (namespace: string, cluster: string) => {
    const key = `${namespace}/${cluster}`;
    const head = heads.get(key) ?? { jobs: new Map<string, SimulatedJob>(), serve: {} };
    heads.set(key, head);
    return head;
  };

  async function respond(incoming: Call): Promise<Reply> {
    const [, namespace, cluster = '', named = '', stop, isServe] =
      ROUTE.exec(incoming.path ?? '') ?? [];
    if (!namespace) return replies.noRoute;
    const [read, write] = isServe
      ? (['getServe', 'putServe'] as const)
      : (['get', stop ? 'stop' : 'submit'] as const);
    const verb = incoming.method === 'GET' ? read : write;
    const body = JSON.parse(incoming.body || '{}') as Record<string, unknown>;
    const id = verb === 'submit' ? String(body['submission_id']) : decodeURIComponent(named);
    const request = {
      namespace,
      cluster,
      verb,
      id,
      body,
      ...headOf(namespace, cluster),
      headers: incoming.headers,
    } as const;
    return (await beforeReply(request)) ?? answer(request);
  }

  const server = createServer((incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    void text(incoming)
      .then((body) => respond({ method, path, headers, body }))
      .catch((error: unknown): Reply => ({ status: 500, body: messageOf(error) }))
      .then(({ status, body }) => {
        const isText = typeof body === 'string';
        outgoing.writeHead(status, { 'Content-Type': isText ? 'text/plain' : 'application/json' });
        outgoing.end(isText ? body : JSON.stringify(body));
      });
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://${LOOPBACK}:${port}/{namespace}/{cluster}`,
    jobsOf: (namespace, cluster) => headOf(namespace, cluster).jobs,
    serveOf: (namespace, cluster) => headOf(namespace, cluster).serve,
    respond,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
