import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { CONFIGURATIONS } from '@headway-k8s/core/internal';
import type { Arena } from '../arena/arena.js';
import type { Play } from '../jobs/play.js';
import { percentile } from '../statistics.js';

const EVERY_MS = 100;

async function webhookFor({ client }: Arena, { plural }: Play['kind']) {
  const lists = await Promise.all(CONFIGURATIONS.map((kind) => client.list(kind)));
  return lists
    .flatMap(({ items }) => items.flatMap(({ webhooks }) => webhooks))
    .find(({ rules }) => rules.some(({ resources }) => resources.includes(plural)))?.clientConfig;
}

/**
 * Asks the operator's webhook about a new job, as the API server does, whose own histogram is too
 * coarse. The function that it gives stops that, and gives the figures: none if there is no webhook.
 */
export async function probeWebhook(arena: Arena, play: Play) {
  const { kind, namespace } = play;
  const { url, service, caBundle } = (await webhookFor(arena, kind)) ?? {};
  if (!caBundle) return async () => ({});
  const agent = new Agent({
    keepAlive: true,
    ca: Buffer.from(caBundle, 'base64'),
    servername: service && `${service.name}.${service.namespace}.svc`,
  });
  const { group, version } = kind;
  const type = { apiVersion: `${group}/${version}`, kind: kind.kind };
  const body = JSON.stringify({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: 'probe',
      operation: 'CREATE',
      kind: { group, version, kind: kind.kind },
      resource: { group, version, resource: kind.plural },
      namespace,
      userInfo: { username: 'probe' },
      object: { ...type, ...play.manifest({ name: 'probe', namespace }, 2) },
    },
  });
  const options = { agent, method: 'POST', headers: { 'Content-Type': 'application/json' } };
  const ask = () =>
    new Promise((resolve, reject) => {
      const target = url ?? `https://127.0.0.1:${service.port}${service.path}`;
      request(target, options, (reply) => resolve(json(reply)))
        .on('error', reject)
        .end(body);
    });

  async function timeOne() {
    const askedAt = performance.now();
    const { response } = await ask();
    if (!response.allowed) throw new Error(`the probe was refused: ${response.status.message}`);
    return performance.now() - askedAt;
  }
  // The API server's connection is open already.
  await timeOne();
  // On a schedule, or a long stall would count as one slow answer.
  const answers: Promise<number>[] = [];
  const timer = setInterval(() => answers.push(timeOne().catch(arena.fail)), EVERY_MS);
  arena.onClose(() => clearInterval(timer));
  return async () => {
    clearInterval(timer);
    const times = await Promise.all(answers);
    agent.destroy();
    return {
      'webhook, p99, ms': percentile(times, 0.99),
      'webhook, slowest, ms': percentile(times, 1),
    };
  };
}
