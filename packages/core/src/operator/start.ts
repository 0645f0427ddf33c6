import { Caches } from '../cache/caches.js';
import { isPlaceholder } from '../cache/placeholder.js';
import type { Controller } from '../decision/controller.js';
import { resourceOf } from '../objects/kind.js';
import { Metrics } from '../telemetry/metrics.js';
import type { Environment } from '../transport/environment.js';
import { readOnlyDial, readOnlyTransport } from '../transport/read-only.js';
import { Endpoints } from './endpoints.js';
import type { Instance } from './instance.js';
import { Leadership } from './leadership.js';
import { observe } from './observe-only.js';
import { addWaitGauges } from './wait-gauges.js';

export interface RunningOperator {
  readonly metrics: Metrics;
  stop(): Promise<void>;
}

function addLeaderGauges(metrics: Metrics, leadership: Leadership): void {
  const loops = () => leadership.manager?.loops ?? [];
  metrics.gauge('headway_leader', 'Whether this process is the one that decides.', [], () => [
    [{}, leadership.manager ? 1 : 0],
  ]);
  metrics.gauge(
    'headway_rival_pods',
    "Pods of upstream's operator that this one stands by for.",
    [],
    () => [[{}, leadership.upstreamWatch?.pods.length ?? 0]],
  );
  metrics.gauge('headway_work_queue_depth', 'Objects that wait for a free worker.', ['kind'], () =>
    loops().map(({ kind, queue }) => [{ kind }, queue.depth] as const),
  );
}

function addCacheGauges(metrics: Metrics, caches: Caches): void {
  metrics.gauge(
    'headway_cache_placeholders',
    'Large objects that the caches have no room for.',
    [],
    () => [[{}, caches.all.reduce((sum, { placeholders }) => sum + placeholders, 0)]],
  );
  metrics.gauge(
    'headway_cache_age_seconds',
    'Time since the API server last showed a cache to be current.',
    ['resource'],
    () =>
      new Map(
        caches.all.map(({ kind, ageMs }) => [
          resourceOf(kind),
          [{ resource: resourceOf(kind) }, ageMs / 1000] as const,
        ]),
      ).values(),
  );
}

function addObjectGauges(
  metrics: Metrics,
  caches: Caches,
  leadership: Leadership,
  { kind, gauges = [] }: Controller,
): void {
  for (const gauge of gauges) {
    metrics.gauge(gauge.name, gauge.help, gauge.labels, function* () {
      if (!leadership.manager) return;
      for (const object of caches.of(kind)?.store.objects.values() ?? [])
        if (!isPlaceholder(object)) yield* gauge.read(object);
    });
  }
}

/** Gives the function that stops it. */
async function runWithLeaderElection(
  instance: Instance,
  environment: Environment,
  { caches, metrics }: { readonly caches: Caches; readonly metrics: Metrics },
  endpoints: Endpoints,
): Promise<() => Promise<void>> {
  const leadership = new Leadership(instance, environment, { caches, metrics }, (role) =>
    endpoints.become(role),
  );
  addLeaderGauges(metrics, leadership);
  addWaitGauges(metrics, environment.clock, () => leadership.manager?.loops ?? []);
  for (const controller of instance.controllers)
    addObjectGauges(metrics, caches, leadership, controller);
  await leadership.start();
  return async () => {
    await leadership.stopDeciding();
    await leadership.release();
  };
}

function readOnly(environment: Environment): Environment {
  const { client, dial } = environment;
  return { ...environment, client: client.through(readOnlyTransport), dial: readOnlyDial(dial) };
}

export async function startOperator(
  instance: Instance,
  given: Environment,
): Promise<RunningOperator> {
  const { namespace, qps, burst, observeOnly } = instance.settings;
  const metrics = new Metrics();
  const client = given.client.with({
    clock: given.clock,
    rateLimit: qps ? { perSecond: qps, burst: burst ?? qps } : undefined,
    onResponse: (method, code) => metrics.requests.inc({ method, code }),
  });
  const environment = observeOnly ? readOnly({ ...given, client }) : { ...given, client };
  const caches = new Caches(instance.uses, namespace, environment);
  const endpoints = new Endpoints(instance, environment, caches, metrics);
  addCacheGauges(metrics, caches);

  await endpoints.open();
  const stopWork = await (observeOnly
    ? observe(instance, environment, { caches, metrics })
    : runWithLeaderElection(instance, environment, { caches, metrics }, endpoints));
  return {
    metrics,
    async stop() {
      const drained = endpoints.drain();
      await stopWork();
      await drained;
      await endpoints.close();
      await caches.stop();
    },
  };
}
