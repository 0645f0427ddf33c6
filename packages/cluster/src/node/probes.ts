import type { Container } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { warning } from './event-recorder.js';
import type { Launch } from './runtime.js';
import { sleepUntil } from './timers.js';

export type Probe = NonNullable<Container['readinessProbe']>;

const NAMES = { startupProbe: 'Startup', readinessProbe: 'Readiness', livenessProbe: 'Liveness' };
type ProbeKind = keyof typeof NAMES;

export interface Probing extends Pick<Launch, 'container' | 'record' | 'onHealth' | 'onFailed'> {
  readonly startedAt: number;
  /** Set if the container already counts as started and ready. */
  readonly isUp?: boolean;
  readonly attempt: (kind: ProbeKind, timeout: AbortSignal) => Promise<void>;
  /** Aborted when the container has ended. */
  readonly ended: AbortSignal;
}

/** Runs a container's startup probe, and then its readiness and liveness probes. */
export async function runProbes(probing: Probing): Promise<void> {
  const { container, isUp, onHealth, onFailed } = probing;
  if (container.startupProbe && !isUp) {
    const { done, value: passed } = await verdicts('startupProbe', probing).next();
    if (done) return;
    if (!passed) {
      onFailed('startupProbe');
      return;
    }
  }
  if (!isUp) onHealth({ started: true, ready: !container.readinessProbe });

  const watchReadiness = async () => {
    for await (const ready of verdicts('readinessProbe', probing)) {
      onHealth({ started: true, ready });
    }
  };
  const watchLiveness = async () => {
    for await (const alive of verdicts('livenessProbe', probing)) {
      if (!alive) {
        onFailed('livenessProbe');
        return;
      }
    }
  };
  await Promise.all([watchReadiness(), watchLiveness()]);
}

/** Yields each time that a run of like results reaches its threshold. */
async function* verdicts(kind: ProbeKind, probing: Probing) {
  const { container, startedAt, attempt, record, ended } = probing;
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
