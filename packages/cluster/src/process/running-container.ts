import { messageOf } from '@headway-k8s/core/internal';
import type { Exit, Launch, PodContext, RunningContainer } from '../node/runtime.js';
import { at } from '../node/timers.js';
import { perform, type Target } from './actions.js';
import type { ContainerProcess } from './container-process.js';
import { runProbes } from './probes.js';

/** A kubelet leaves this long between SIGTERM and SIGKILL, even after a hook that overran. */
const LEAST_GRACE_MS = 2000;

/** Attends a started process: its hooks, its probes and its stop. */
export function attend(
  process: ContainerProcess,
  launch: Launch,
  context: PodContext,
  describe: (exit: Exit) => Promise<Exit>,
): RunningContainer {
  const { container } = launch;
  const target: Target = { container, podIP: context.podIP, process };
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

  async function hook(name: 'postStart' | 'preStop', event: string): Promise<boolean> {
    try {
      const action = container.lifecycle?.[name];
      if (action) await perform(action, target, outOfTime.signal);
      return true;
    } catch (error) {
      if (!ended.signal.aborted) context.warn(event, `${name} hook failed: ${messageOf(error)}`);
      return false;
    }
  }

  void hook('postStart', 'FailedPostStartHook').then(async (passed) => {
    if (!passed) {
      launch.onUnhealthy();
      return;
    }
    await runProbes({
      ...launch,
      attempt: (probe, timeout) => perform(probe, target, timeout),
      warn: (reason, message) => context.warn(reason, message),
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
      cancelKill = at((terminatedAt ?? Date.now()) + LEAST_GRACE_MS, () =>
        process.signal('SIGKILL'),
      );
    });
    if (!wasRunning) return;
    void hook('preStop', 'FailedPreStopHook').then(() => {
      terminatedAt = Date.now();
      process.signal('SIGTERM');
    });
  }

  return { exited, stop };
}
