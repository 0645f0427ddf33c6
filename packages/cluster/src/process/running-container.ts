import { warning } from '../node/event-recorder.js';
import { runProbes } from '../node/probes.js';
import type { ContainerLaunch, Exit, RunningContainer } from '../node/runtime.js';
import { at } from '../node/timers.js';
import type { ContainerProcess } from './container-process.js';
import { runHandler, type Target } from './handlers.js';

/** A kubelet leaves this long between SIGTERM and SIGKILL, even after a hook that overran. */
const MIN_GRACE_MS = 2000;

/** Runs the lifecycle hooks and probes of a started process, and handles its graceful stop. */
export function superviseProcess(
  process: ContainerProcess,
  launch: ContainerLaunch,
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

  /** Runs a hook. One that is interrupted because the container exited does not count as failed. */
  async function hookFails(name: 'postStart' | 'preStop'): Promise<boolean> {
    const action = container.lifecycle?.[name];
    if (!action) return false;
    return runHandler(action, target, outOfTime.signal).then(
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
      attempt: (kind, timeout) => runHandler(container[kind] ?? {}, target, timeout),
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
