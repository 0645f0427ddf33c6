// The routes below `/api`. Each is one call of `inspect`, with the rights of whoever asks.
import {
  explain,
  listNodes,
  listQueues,
  mergeUnseen,
  setSuspension,
  type ClusterOptions,
  type Connection,
} from '@headway-k8s/inspect';
import { readDetails, readEvents, readYaml } from '@headway-k8s/inspect/details';
import { Hono } from 'hono';
import { streamText } from 'hono/streaming';
import { HEARTBEAT_MS, type Replies } from '../protocol.js';
import type { Access } from './access.js';
import { nodeRoomOf, queueOf } from './amounts.js';
import { jobUpdates } from './job-updates.js';
import { readLog } from './log.js';
import { problemOf, ProblemError, STATUS } from './problems.js';
import { namespaceIn, targetIn, type Query } from './query.js';
import { readSession } from './session.js';
import { readGpuHours } from './usage.js';

export interface ApiOptions extends ClusterOptions {
  /** Where the history of GPU-hours is: a URL, or a Service as `namespace/name:port`. */
  readonly prometheus?: string;
}

type Readers = {
  readonly [Path in keyof Replies]: (
    connection: Connection,
    query: Query,
    signal: AbortSignal,
  ) => Promise<Replies[Path]>;
};

const readersFor = (options: ApiOptions): Readers => ({
  session: (connection) => readSession(connection, options.namespace),
  job: (connection, query) => readDetails(connection, targetIn(query)),
  'job/why': (connection, query) => explain(connection, targetIn(query)),
  'job/events': (connection, query) => readEvents(connection, targetIn(query)),
  'job/log': readLog,
  'job/yaml': async (connection, query) => ({ text: await readYaml(connection, targetIn(query)) }),
  async queues(connection, query) {
    const { roots, unseen } = await listQueues(connection, namespaceIn(query));
    return { roots: roots.map(queueOf), unseen: mergeUnseen(unseen) };
  },
  usage: (connection, query) => readGpuHours(connection, query, options.prometheus),
  async nodes(connection) {
    const { items, unseen } = await listNodes(connection);
    return { nodes: items.map(nodeRoomOf), unseen: mergeUnseen(unseen) };
  },
});

export function apiFor(access: Access, options: ApiOptions) {
  const api = new Hono<{ Variables: { connection: Connection } }>();

  api.use(async (context, next) => {
    const connection = await access.connect(context.req);
    const namespace = namespaceIn(context.req.query()) ?? connection.namespace;
    context.set('connection', { ...connection, namespace });
    await next();
  });

  for (const [path, read] of Object.entries(readersFor(options))) {
    api.get(`/${path}`, async (context) => {
      const { req } = context;
      return Response.json(await read(context.var.connection, req.query(), req.raw.signal));
    });
  }

  for (const verb of ['suspend', 'resume'] as const) {
    api.post(`/job/${verb}`, async (context) =>
      Response.json(
        await setSuspension(context.var.connection, verb, targetIn(context.req.query())),
      ),
    );
  }

  api.get('/jobs', async (context) => {
    const { req } = context;
    const updates = jobUpdates(context.var.connection, namespaceIn(req.query()), req.raw.signal);
    // The first comes before the headers, so that a refusal has its status.
    const first = await updates.next();
    // Without this, nginx holds the lines back.
    context.header('X-Accel-Buffering', 'no');
    return streamText(context, async (stream) => {
      const heartbeat = setInterval(() => void stream.writeln(''), HEARTBEAT_MS);
      try {
        for (let update = first; !update.done; update = await updates.next())
          await stream.writeln(JSON.stringify(update.value));
      } finally {
        clearInterval(heartbeat);
      }
    });
  });

  api.all('*', ({ req }) => {
    throw new ProblemError('notFound', `There is no ${req.method} ${req.path}.`);
  });
  return api.onError((error, context) => {
    const problem = problemOf(error);
    return context.json(problem, STATUS[problem.kind]);
  });
}
