import { Caches } from '../cache/caches.js';
import { Metrics } from '../telemetry/metrics.js';
import type { Environment } from '../transport/environment.js';
import { readOnlyDial, readOnlyTransport } from '../transport/read-only.js';
import { Endpoints } from './endpoints.js';
import { addCacheGauges, addLeaderGauges } from './gauges.js';
import type { Instance } from './instance.js';
import { Leadership } from './leadership.js';
import { observe } from './observe-only.js';

interface RunningOperator {
  readonly metrics: Metrics;
  stop(): Promise<void>;
}

/** Returns the function that stops the controllers and releases the Lease. */
async function runWithLeaderElection(
  instance: Instance,
  environment: Environment,
  { caches, metrics }: { readonly caches: Caches; readonly metrics: Metrics },
  endpoints: Endpoints,
): Promise<() => Promise<void>> {
  const leadership = new Leadership(instance, environment, { caches, metrics }, (...state) =>
    endpoints.become(...state),
  );
  addLeaderGauges({ metrics, caches }, environment.clock, instance.controllers, leadership);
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
  for (const { field, message } of instance.warnings) given.logger.warn(`${field}: ${message}`);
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
