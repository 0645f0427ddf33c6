import { rm, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { InstalledOperator, OperatorProcess } from '@headway-k8s/cluster';
import { messageOf } from '@headway-k8s/core/internal';
import type { Say } from '../terminal/screen.js';

const FIRST_PAUSE_MS = 500;
const MAX_PAUSE_MS = 30_000;
const HEALTHY_AFTER_MS = 60_000;

export interface KeepRunningOptions {
  readonly title: string;
  readonly operator: InstalledOperator;
  readonly pidFile: string;
  readonly say: Say;
  readonly onStart: (started: OperatorProcess) => void;
  /** Aborted before the cluster stops. */
  readonly signal: AbortSignal;
}

/** Resolves once the operator is ready. From then on it is restarted, as a Deployment would. */
export async function keepRunning(options: KeepRunningOptions) {
  const { title, operator, pidFile, say, onStart, signal } = options;

  async function start(): Promise<OperatorProcess> {
    const started = await operator.start();
    const pid = await started.pid;
    if (pid) await writeFile(pidFile, `${pid}\n`);
    onStart(started);
    return started;
  }

  async function attend(first: OperatorProcess): Promise<never> {
    let pause = FIRST_PAUSE_MS;
    for (let current: OperatorProcess | string = first; ;) {
      const since = Date.now();
      const cause: string =
        typeof current === 'string'
          ? current
          : `The ${title} ended with exit code ${await current.exited} (log: ${operator.logFile})`;
      await rm(pidFile, { force: true });
      signal.throwIfAborted();
      if (Date.now() - since > HEALTHY_AFTER_MS) pause = FIRST_PAUSE_MS;
      say(`${cause}. Restarting it in ${pause / 1000} s.`, 'bad');
      await sleep(pause, true, { signal });
      pause = Math.min(2 * pause, MAX_PAUSE_MS);
      current = await start().catch(messageOf);
      if (typeof current !== 'string') say(`The ${title} is running again.`, 'good');
    }
  }

  attend(await start()).catch((error: unknown) => {
    if (!signal.aborted) say(`The ${title} will not be restarted: ${messageOf(error)}`, 'bad');
  });
}
