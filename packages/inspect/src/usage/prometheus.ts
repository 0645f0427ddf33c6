// The history of the queue's counters, from Prometheus' HTTP API.
import { text } from 'node:stream/consumers';
import { pathOf, Service } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { GPU_SECONDS, LOST_GPU_SECONDS } from '@headway-k8s/jobs';
import type { Connection } from '../cluster/connection.js';
import type { UsageSample } from './report.js';

interface Reply {
  readonly error?: string;
  readonly data?: {
    readonly result?: readonly {
      readonly metric: Readonly<Record<string, string | undefined>>;
      readonly value: readonly [time: number, value: string];
    }[];
  };
}

type Get = (path: string, signal: AbortSignal) => Promise<{ status: number; body: string }>;

const TIMEOUT_MS = 60_000;
const SERVICE = /^([a-z0-9-]+)\/((?:https?:)?[a-z0-9-]+(?::[a-z0-9-]+)?)((?:\/[\w-]+)*)$/;

/** The kubeconfig's credentials go only to the API server, and a URL's own only to that URL. */
function getterFor({ client }: Connection, address: string): Get {
  const [, namespace, name, prefix = ''] = SERVICE.exec(address) ?? [];
  if (name) {
    const proxy = pathOf(Service, { namespace, name, subresource: 'proxy' });
    return async (path, signal) => {
      const request = { method: 'GET', path: proxy + prefix + path, headers: {}, signal } as const;
      const { status, body } = await client.send(request);
      return { status, body: await text(body) };
    };
  }
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UserError(
      'the address of Prometheus must be a URL, or a Service such as monitoring/prometheus:9090',
    );
  }
  const login = decodeURIComponent(`${url.username}:${url.password}`);
  const headers = url.username
    ? { Authorization: `Basic ${Buffer.from(login).toString('base64')}` }
    : undefined;
  const base = url.origin + url.pathname.replace(/\/$/, '');
  return async (path, signal) => {
    const reply = await fetch(base + path, { headers, signal });
    return { status: reply.status, body: await reply.text() };
  };
}

function parseReply(body: string): Reply & { readonly message?: string } {
  try {
    return Object(JSON.parse(body)) as Reply;
  } catch {
    return {};
  }
}

async function query(get: Get, promQl: string) {
  const path = `/api/v1/query?${new URLSearchParams({ query: promQl }).toString()}`;
  const { status, body } = await get(path, AbortSignal.timeout(TIMEOUT_MS)).catch(
    (error: unknown) => {
      const cause = (Object(error) as Error).cause ?? error;
      throw new UserError(`cannot reach Prometheus: ${messageOf(cause)}`);
    },
  );
  const { data, error, message } = parseReply(body);
  if (status === 200 && data?.result) return data.result;
  const why = error ?? message ?? 'the reply is not that of its query API';
  throw new UserError(`cannot query Prometheus (HTTP ${status}): ${why}`);
}

/** What each series has gained in the last `sinceMs`, over all the replicas that have led. */
export async function samplesFromPrometheus(
  connection: Connection,
  address: string,
  sinceMs: number,
): Promise<UsageSample[]> {
  const get = getterFor(connection, address);
  const labels =
    'namespace, exported_namespace, queue, cluster_queue, flavor, state, reason, cause';
  const range = `${Math.ceil(sinceMs / 1000)}s`;
  const series = await Promise.all(
    [GPU_SECONDS, LOST_GPU_SECONDS].map((counter) =>
      query(get, `sum by (${labels}) (increase(${counter}[${range}]))`),
    ),
  );
  return series.flat().map(({ metric, value }) => ({
    // Without `honor_labels`, `namespace` is the operator's own.
    namespace: metric['exported_namespace'] ?? metric['namespace'] ?? '',
    queue: metric['queue'] ?? '',
    clusterQueue: metric['cluster_queue'] ?? '',
    flavor: metric['flavor'] ?? '',
    what: metric['cause'] ?? metric['state'] ?? '',
    reason: metric['reason'] ?? '',
    isLoss: metric['cause'] !== undefined,
    seconds: Number(value[1]),
  }));
}
