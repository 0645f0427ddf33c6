import { warning } from '../node/event-recorder.js';
import { runProbes } from '../node/probes.js';
import type { Exit, Launch, RunningContainer } from '../node/runtime.js';
import { at } from '../node/timers.js';
import { perform, type Target } from './actions.js';
import type { ContainerProcess } from './container-process.js';

/** A kubelet leaves this long between SIGTERM and SIGKILL, even after a hook that overran. */
const MIN_GRACE_MS = 2000;

/** Attends a started process: its hooks, its probes and its stop. */
export function attend(
  process: ContainerProcess,
  launch: Launch,
  podIP: string,
  describe: (exit: Exit) => Promise<Exit>,
): RunningContainer {
  const { container } = launch;
  const target: Target = { container, podIP, process };
  const startedAt = Date.now();
  const ended = new AbortController();
  const outOfTime = new AbortController();
  let killAt = Infinity;
  let cancelKill: (() => void) | undefined;
  let terminatedAt: number | undefined;

  const exited = process.exited.then((exit) => {
    ended.abort();
    outOfTime.abort();
    cancelKill?.();
    return describe(exit);
  });

  /** A hook that the container's end cut short has not failed. */
  async function hookFails(name: 'postStart' | 'preStop'): Promise<boolean> {
    const action = container.lifecycle?.[name];
    if (!action) return false;
    return perform(action, target, outOfTime.signal).then(
      () => false,
      () => !ended.signal.aborted,
    );
  }

  void hookFails('postStart').then(async (failed) => {
    if (failed) {
      launch.onFailed('postStart');
      return;
    }
    await runProbes({
      ...launch,
      startedAt,
      attempt: (kind, timeout) => perform(container[kind] ?? {}, target, timeout),
      ended: ended.signal,
    });
  });

  function stop(gracePeriodSeconds: number): void {
    const wasRunning = killAt === Infinity;
    killAt = Math.min(killAt, Date.now() + gracePeriodSeconds * 1000);
    if (ended.signal.aborted) return;
    if (gracePeriodSeconds === 0) {
      process.signal('SIGKILL');
      return;
    }

    cancelKill?.();
    cancelKill = at(killAt, () => {
      outOfTime.abort();
      cancelKill = at((terminatedAt ?? Date.now()) + MIN_GRACE_MS, () => process.signal('SIGKILL'));
    });
    if (!wasRunning) return;
    void hookFails('preStop').then((failed) => {
      if (failed) launch.record(warning('FailedPreStopHook', 'PreStopHook failed'));
      terminatedAt = Date.now();
      process.signal('SIGTERM');
    });
  }

  return { exited, stop };
}
