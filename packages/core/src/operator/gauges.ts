// The gauges of an operator. Each is worked out when it is scraped.
import type { Caches } from '../cache/caches.js';
import { isPlaceholder } from '../cache/placeholder.js';
import { isDecidedBy, type Controller } from '../decision/controller.js';
import { resourceOf } from '../objects/kind.js';
import type { ControllerLoop } from '../runtime/controller-loop.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { Clock } from '../time/clock.js';
import type { Leadership } from './leadership.js';

const secondsSince = (clock: Clock, time: number) => Math.max(0, clock.now() - time) / 1000;

/** What the leader's objects wait for, read at each scrape. */
function addWaitGauges(
  metrics: Metrics,
  clock: Clock,
  loops: () => readonly ControllerLoop[],
): void {
  const waits = () => loops().flatMap((loop) => loop.waits().map((one) => ({ loop, ...one })));

  metrics.gauge(
    'headway_waiting_objects',
    'Objects that wait in line, or whose wait has lasted long enough to show.',
    ['kind', 'reason'],
    () => waits().map(({ loop: { kind }, reason }) => [{ kind, reason }, 1]),
  );
  metrics.gauge(
    'headway_longest_wait_seconds',
    'The longest of those waits.',
    ['kind', 'reason'],
    () => {
      const longest = new Map<string, [{ kind: string; reason: string }, number]>();
      for (const { loop, reason, since } of waits()) {
        const [, seconds = 0] = longest.get(`${loop.kind} ${reason}`) ?? [];
        const labels = { kind: loop.kind, reason };
        longest.set(`${loop.kind} ${reason}`, [
          labels,
          Math.max(seconds, secondsSince(clock, since)),
        ]);
      }
      return longest.values();
    },
  );
}

function addLeadershipGauges(metrics: Metrics, leadership: Leadership): void {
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

export function addCacheGauges(metrics: Metrics, caches: Caches): void {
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
  controller: Controller,
): void {
  const { kind, gauges = [] } = controller;
  for (const gauge of gauges) {
    metrics.gauge(gauge.name, gauge.help, gauge.labels, function* () {
      if (!leadership.manager) return;
      for (const object of caches.of(kind)?.store.objects.values() ?? [])
        if (!isPlaceholder(object) && isDecidedBy(controller, object)) yield* gauge.read(object);
    });
  }
}

function addSampledGauges(
  metrics: Metrics,
  clock: Clock,
  controllers: readonly Controller[],
  loops: () => readonly ControllerLoop[],
): void {
  const declared = controllers.flatMap(({ sampledGauges = [] }) => sampledGauges);
  for (const { name, help, labels } of new Map(declared.map((one) => [one.name, one])).values()) {
    metrics.gauge(name, help, labels, () =>
      loops()
        .flatMap((loop) => loop.samples())
        .filter(({ gauge }) => gauge === name)
        .map((one) => [one.labels, 'since' in one ? secondsSince(clock, one.since) : one.value]),
    );
  }
}

/** The gauges of a replica that takes part in leader election. Most are empty on a standby. */
export function addLeaderGauges(
  { metrics, caches }: { readonly metrics: Metrics; readonly caches: Caches },
  clock: Clock,
  controllers: readonly Controller[],
  leadership: Leadership,
): void {
  const loops = () => leadership.manager?.loops ?? [];
  addLeadershipGauges(metrics, leadership);
  addWaitGauges(metrics, clock, loops);
  addSampledGauges(metrics, clock, controllers, loops);
  for (const controller of controllers) addObjectGauges(metrics, caches, leadership, controller);
}
