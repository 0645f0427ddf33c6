// Each side's settings. Every timeout is given as it would be in a real cluster, and then compressed.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Arena } from '../arena/arena.js';

const MINUTE = 60_000;

export type TraceSide = 'headway' | 'peer';

export interface Timeouts {
  readonly speed: number;
  /** Kueue's `waitForPodsReady.recoveryTimeout`, in minutes. */
  readonly recovery: number;
}

export async function startSide(arena: Arena, side: TraceSide, { speed, recovery }: Timeouts) {
  const minutes = (real: number) => `${Math.ceil((real * MINUTE) / speed)}ms`;
  const seconds = (real: number) => Math.ceil(real / speed);
  const configuration = {
    integrations: { frameworks: ['batch/job', 'jobset.x-k8s.io/jobset'] },
    waitForPodsReady: {
      // A shorter one evicts healthy jobs whenever many are admitted at once.
      timeout: minutes(180),
      // A short one gets Kueue to place a failed job afresh, which is its best way off a bad Node.
      recoveryTimeout: side === 'peer' ? minutes(recovery) : undefined,
      requeuingStrategy: { backoffBaseSeconds: seconds(60), backoffMaxSeconds: seconds(3600) },
    },
  };
  if (side === 'peer') {
    await arena.enter('jobset');
    return arena.enter('queue', [], configuration);
  }

  const file = join(arena.world.cluster.privateDirectory, 'queue.yaml');
  const header = { apiVersion: 'config.kueue.x-k8s.io/v1beta2', kind: 'Configuration' };
  writeFileSync(file, JSON.stringify({ ...header, ...configuration }));
  const common = ['--leader-elect=false', `--avoid-failed-nodes=${minutes(10)}`];
  await arena.enter('jobset', common);
  return arena.enter('queue', [
    ...common,
    `--config=${file}`,
    '--avoid-suspect-nodes',
    `--suspect-good-run=${minutes(10)}`,
    `--suspect-outage-span=${minutes(1)}`,
    `--suspect-retry-after=${minutes(6 * 60)}`,
    `--suspect-window=${minutes(24 * 60)}`,
    '--metrics-scrape-interval=0',
  ]);
}
