import type { Caches } from '../cache/caches.js';
import { firstTimes } from '../features/migration/difference-tracker.js';
import { Observer } from '../features/migration/observer.js';
import { Poller } from '../runtime/poller.js';
import type { Metrics } from '../telemetry/metrics.js';
import { sharedAbort } from '../time/clock.js';
import type { Environment } from '../transport/environment.js';
import { Refusals } from '../writer/refusals.js';
import type { Instance } from './instance.js';

/** Runs the controllers under `--observe-only`. Returns the function that stops them. */
export async function observe(
  { controllers, settings, commentary, ownWaits }: Instance,
  environment: Environment,
  { caches, metrics }: { readonly caches: Caches; readonly metrics: Metrics },
): Promise<() => Promise<unknown>> {
  const aborter = sharedAbort();
  const sources = {
    ...environment,
    caches,
    poller: new Poller(environment, caches.topics, aborter.signal),
    refusals: new Refusals(caches.topics),
    // Keep random names fixed. One that changed on each pass would look like upstream being behind,
    // for ever.
    random: () => 0,
  };
  await caches.start();
  const options = { ...settings, commentary, ownWaits, isNew: firstTimes() };
  const observers = controllers.map((controller) => new Observer(controller, sources, options));
  metrics.gauge(
    'headway_differing_objects',
    'Objects for which this observer would do something that the acting operator has not.',
    ['kind'],
    () => observers.map(({ kind, objectsThatDiffer }) => [{ kind }, objectsThatDiffer] as const),
  );
  environment.logger.info('observing; nothing will be written');
  return () => {
    aborter.abort();
    return Promise.all(observers.map((observer) => observer.stop()));
  };
}
