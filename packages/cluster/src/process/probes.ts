import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@headway-k8s/core/internal';
import type { Launch, PodContext } from '../node/runtime.js';
import type { Probe } from './actions.js';

export interface Probing extends Pick<Launch, 'container' | 'onHealth' | 'onUnhealthy'> {
  readonly attempt: (probe: Probe, timeout: AbortSignal) => Promise<void>;
  readonly warn: PodContext['warn'];
  /** Aborted when the container has ended. */
  readonly ended: AbortSignal;
}

/** Runs a container's startup probe, and then its readiness and liveness probes. */
export async function runProbes(probing: Probing): Promise<void> {
  const { container, onHealth, onUnhealthy } = probing;
  const { startupProbe, readinessProbe, livenessProbe } = container;
  const since = Date.now();

  if (startupProbe) {
    const { done, value: passed } = await verdicts('Startup', startupProbe, since, probing).next();
    if (done) return;
    if (!passed) {
      onUnhealthy(startupProbe.terminationGracePeriodSeconds);
      return;
    }
  }
  onHealth({ started: true, ready: !readinessProbe });

  const watchReadiness = async (probe: Probe) => {
    for await (const ready of verdicts('Readiness', probe, since, probing)) {
      onHealth({ started: true, ready });
    }
  };
  const watchLiveness = async (probe: Probe) => {
    for await (const alive of verdicts('Liveness', probe, since, probing)) {
      if (!alive) {
        onUnhealthy(probe.terminationGracePeriodSeconds);
        return;
      }
    }
  };
  await Promise.all([
    readinessProbe && watchReadiness(readinessProbe),
    livenessProbe && watchLiveness(livenessProbe),
  ]);
}

/** Yields each time that a run of like results reaches its threshold. */
async function* verdicts(name: string, probe: Probe, since: number, probing: Probing) {
  const { attempt, warn, ended } = probing;
  const { initialDelaySeconds = 0, periodSeconds = 10, timeoutSeconds = 1 } = probe;
  const { successThreshold = 1, failureThreshold = 3 } = probe;
  const pause = (until: number) =>
    sleep(Math.max(until - Date.now(), 0), true, { signal: ended }).catch(() => false);

  let last: boolean | undefined;
  let run = 0;
  for (let next = since + initialDelaySeconds * 1000; await pause(next);) {
    next = Date.now() + periodSeconds * 1000;
    const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
    const failure = await attempt(probe, timeout).then(
      () => undefined,
      (error: unknown) => (timeout.aborted ? `no answer in ${timeoutSeconds}s` : messageOf(error)),
    );
    if (ended.aborted) return;
    const passed = failure === undefined;
    if (!passed) warn('Unhealthy', `${name} probe failed: ${failure}`);
    run = passed === last ? run + 1 : 1;
    last = passed;
    if (run === (passed ? successThreshold : failureThreshold)) yield passed;
  }
}
