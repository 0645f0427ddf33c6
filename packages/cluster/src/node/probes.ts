import type { Container } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { warning } from './event-recorder.js';
import type { ContainerLaunch } from './runtime.js';
import { sleepUntil } from './timers.js';

export type Probe = NonNullable<Container['readinessProbe']>;

const NAMES = { startupProbe: 'Startup', readinessProbe: 'Readiness', livenessProbe: 'Liveness' };
type ProbeKind = keyof typeof NAMES;

export interface ProbeOptions extends Pick<
  ContainerLaunch,
  'container' | 'record' | 'onHealth' | 'onFailed'
> {
  readonly startedAt: number;
  /** Set if the container already counts as started and ready. */
  readonly isUp?: boolean;
  readonly attempt: (kind: ProbeKind, timeout: AbortSignal) => Promise<void>;
  /** Aborted when the container has ended. */
  readonly ended: AbortSignal;
}

/** Runs a container's startup probe, and then its readiness and liveness probes. */
export async function runProbes(options: ProbeOptions): Promise<void> {
  const { container, isUp, onHealth, onFailed } = options;
  if (container.startupProbe && !isUp) {
    const { done, value: passed } = await probeResults('startupProbe', options).next();
    if (done) return;
    if (!passed) {
      onFailed('startupProbe');
      return;
    }
  }
  if (!isUp) onHealth({ started: true, ready: !container.readinessProbe });

  const watchReadiness = async () => {
    for await (const ready of probeResults('readinessProbe', options)) {
      onHealth({ started: true, ready });
    }
  };
  const watchLiveness = async () => {
    for await (const alive of probeResults('livenessProbe', options)) {
      if (!alive) {
        onFailed('livenessProbe');
        return;
      }
    }
  };
  await Promise.all([watchReadiness(), watchLiveness()]);
}

/** Yields a result each time that consecutive equal results reach their threshold. */
async function* probeResults(kind: ProbeKind, options: ProbeOptions) {
  const { container, startedAt, attempt, record, ended } = options;
  const probe = container[kind];
  if (!probe) return;
  const { initialDelaySeconds = 0, periodSeconds = 10, timeoutSeconds = 1 } = probe;
  const { successThreshold = 1, failureThreshold = 3 } = probe;

  let last: boolean | undefined;
  let run = 0;
  for (let next = startedAt + initialDelaySeconds * 1000; await sleepUntil(next, ended);) {
    next = Date.now() + periodSeconds * 1000;
    const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
    const failure = await attempt(kind, timeout).then(
      () => undefined,
      (error: unknown) => (timeout.aborted ? `no answer in ${timeoutSeconds}s` : messageOf(error)),
    );
    if (ended.aborted) return;
    const passed = failure === undefined;
    if (!passed) record(warning('Unhealthy', `${NAMES[kind]} probe failed: ${failure}`));
    run = passed === last ? run + 1 : 1;
    last = passed;
    if (run === (passed ? successThreshold : failureThreshold)) yield passed;
  }
}
