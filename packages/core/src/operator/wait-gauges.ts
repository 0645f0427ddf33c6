import type { ControllerLoop } from '../runtime/controller-loop.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { Clock } from '../time/clock.js';

/** What the leader's objects wait for, read at each scrape. */
export function addWaitGauges(
  metrics: Metrics,
  clock: Clock,
  loops: () => readonly ControllerLoop[],
): void {
  const secondsSince = (time: number) => Math.max(0, clock.now() - time) / 1000;
  const waits = () => loops().flatMap((loop) => loop.waits().map((one) => ({ loop, ...one })));
  const stalls = () =>
    loops().flatMap((loop) =>
      loop.stalls().map(({ namespace = '', name, queue = '', reason, ...stall }) => ({
        labels: { kind: loop.kind, namespace, name, queue, reason },
        ...stall,
      })),
    );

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
        longest.set(`${loop.kind} ${reason}`, [labels, Math.max(seconds, secondsSince(since))]);
      }
      return longest.values();
    },
  );

  const ofJob = ['kind', 'namespace', 'name', 'queue', 'reason'];
  metrics.gauge('headway_stalled_job_gpus', 'The GPUs that each stalled job holds.', ofJob, () =>
    stalls().map(({ labels, gpus }) => [labels, gpus]),
  );
  metrics.gauge(
    'headway_stalled_job_seconds',
    'How long its present stall has lasted.',
    ofJob,
    () => stalls().map(({ labels, since }) => [labels, secondsSince(since)]),
  );
}
