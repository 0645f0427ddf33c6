import { setTimeout as sleep } from 'node:timers/promises';
import { Pod } from '@headway-k8s/core';
import { mebibytesOf } from '../arena/processes.js';
import { reportPod } from '../jobs/below.js';
import { PROGRAMS } from '../jobs/index.js';
import { openQueue } from '../jobs/queue.js';
import { runPodsOf } from './memory.js';
import { scaled, warmedUp, type Scenario } from './scenario.js';
import { probeWebhook } from './webhook-probe.js';

const PODS = 20_000;
const PODS_OF_A_JOB = 100;
const UPDATES_A_SECOND = 50;
const SECONDS = 20;

/** What it costs an operator that the Pods of one large job keep reporting. */
export const podUpdates: Scenario = {
  operators: PROGRAMS,
  sides: ['headway'],
  async run(arena, operator, scale) {
    const { contender, play } = await warmedUp(arena, operator);
    const { namespace } = play;
    const size = PODS_OF_A_JOB * scaled(PODS / PODS_OF_A_JOB, scale);
    Object.assign(play, { endsAtOnce: false, runsPodsAtOnce: false, podsOfAJob: PODS_OF_A_JOB });
    if (operator === 'queue') await openQueue(arena, namespace, size);
    await play.submit('large', { size });
    await play.milestones.of('large', 'started');
    const names = await runPodsOf(arena, play, 'large');
    await arena.quiet();

    const stopProbe = await probeWebhook(arena, play);
    const cpuUsed = arena.startMeter();
    const startedAt = performance.now();
    const updates = [];
    for (let index = 0; index < UPDATES_A_SECOND * SECONDS; index++) {
      await sleep(startedAt + (1000 * index) / UPDATES_A_SECOND - performance.now());
      const name = names[(index * 7919) % names.length];
      updates.push(reportPod(arena.client, { metadata: { name, namespace } } as Pod, index));
    }
    await Promise.all(updates);
    await arena.quiet();
    return {
      figures: {
        'share of a core, %': (100 * cpuUsed().operator) / (SECONDS * 1000),
        ...(await stopProbe()),
        'peak memory, MiB': mebibytesOf(contender.pid, 'VmHWM'),
      },
    };
  },
};
