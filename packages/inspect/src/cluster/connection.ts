import { text } from 'node:stream/consumers';
import type { KubeObject, ObjectName } from '@headway-k8s/core';
import { clientFor, messageOf } from '@headway-k8s/core/internal';
import { ApiError, UserError, type ApiClient } from '@headway-k8s/core/runtime';
import { Discovery, resourceName, type ApiGroup } from './discovery.js';
import { shellWord } from './text.js';

/** Which cluster to connect to, as kubectl's flags of the same names say it. */
export interface ClusterOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
}

declare const quoted: unique symbol;
/** Only `Connection.command` makes one, so every word of it is quoted for a shell. */
export type CommandLine = string & { readonly [quoted]: true };

export interface Connection {
  readonly client: ApiClient;
  /** From `-n`, or else the context. */
  readonly namespace: string;
  readonly discovery: Discovery;
  /** The API server's time, which stored timestamps are closer to than to this machine's. */
  now(): number;
  /** How many objects its lists have brought so far. */
  readonly objectsListed: () => number;
  /** A command line for a person to paste, aimed at this very cluster. */
  command(program: 'kubectl' | 'headway', ...words: readonly string[]): CommandLine;
}

/** A command about one object, such as `kubectl describe pod/a -n team`. */
export function commandOn(
  connection: Connection,
  program: 'kubectl' | 'headway',
  verb: string,
  ref: Pick<KubeObject, 'apiVersion' | 'kind'> & ObjectName,
  ...more: string[]
): CommandLine {
  const { discovery } = connection;
  const kind = discovery.kindOf(ref);
  const isAmbiguous = kind && discovery.resolve(ref.kind).group !== kind.group;
  const target = `${isAmbiguous ? resourceName(kind) : ref.kind.toLowerCase()}/${ref.name}`;
  const where = ref.namespace ? ['-n', ref.namespace] : [];
  return connection.command(program, verb, target, ...where, ...more);
}

const TIMEOUT_MS = 10_000;
/** The `Date` header has whole seconds, so a smaller difference means nothing. */
const MIN_SKEW_MS = 3000;
const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join();

async function discover(client: ApiClient, path: string) {
  const headers = { Accept: AGGREGATED, 'Accept-Encoding': 'gzip' };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const reply = await client.send({ method: 'GET', path, headers, signal });
  const skew = Date.parse(reply.headers['date']?.[0] ?? '') - Date.now();
  const body = await text(reply.body);
  if (reply.status !== 200) throw ApiError.fromReply(reply.status, body, undefined);
  const { items } = JSON.parse(body) as { items: ApiGroup[] };
  return { items, skew: Math.abs(skew) >= MIN_SKEW_MS ? skew : 0 };
}

/** Asks the cluster what it serves. The caller closes the client. */
export async function connectionOn(
  client: ApiClient,
  { kubeconfig, context, namespace }: ClusterOptions,
): Promise<Connection> {
  const aim = Object.entries({ '--kubeconfig': kubeconfig, '--context': context }).flatMap(
    ([flag, value]) => (value ? [`${flag}=${shellWord(value)}`] : []),
  );
  const [core, groups] = await Promise.all([
    discover(client, '/api'),
    discover(client, '/apis'),
  ]).catch((cause: unknown) => {
    const what = cause instanceof ApiError ? 'the API server refuses' : 'cannot reach the cluster';
    throw new UserError(`${what}: ${messageOf(cause)}`, { cause });
  });
  let listed = 0;
  return {
    client: client.with({ timeoutMs: TIMEOUT_MS, onListed: () => listed++ }),
    objectsListed: () => listed,
    namespace: namespace ?? client.defaultNamespace,
    discovery: new Discovery([...core.items, ...groups.items]),
    now: () => Date.now() + core.skew,
    command: (program, ...words) =>
      [program, ...words.map(shellWord), ...aim].join(' ') as CommandLine,
  };
}

/** Runs `work` against the cluster that the flags name, and then closes the connection. */
export async function withConnection<T>(
  options: ClusterOptions,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const { kubeconfig, context } = options;
  const client = await clientFor({ kubeconfig, context });
  try {
    return await work(await connectionOn(client, options));
  } finally {
    client.close();
  }
}
