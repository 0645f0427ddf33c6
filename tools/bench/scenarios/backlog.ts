import { Workload } from '@headway-k8s/api';
import { podTemplate } from '../jobs/below.js';
import { inParallel, named } from '../jobs/play.js';
import { QUEUE } from '../jobs/queue.js';
import { measureDrain } from './drain.js';
import { scaled, warmedUp, type Scenario } from './scenario.js';
import { probedDrain, timeRenewals } from './tenfold.js';

const PENDING = 50_000;

/**
 * The usual drain, past Workloads that wait in the same queue. They are behind every Job, and one
 * that holds a place throughout leaves too little for any of them.
 */
export const backlog: Scenario = {
  operators: ['queue'],
  async run(arena, operator, scale) {
    const { play } = await warmedUp(arena, operator);
    const longestGap = await timeRenewals(arena);
    play.endsAtOnce = false;
    await play.submit('holder');
    await play.milestones.of('holder', 'started');
    play.endsAtOnce = true;

    const template = podTemplate('main', { restartPolicy: 'Never' });
    const spec = {
      queueName: QUEUE,
      priority: -1,
      podSets: [{ name: 'main', count: 50, template }],
    };
    const pending = named('pending', scaled(PENDING, scale));
    const filling = await measureDrain(arena, pending.length, async () => {
      await inParallel(pending, (name) =>
        arena.client.create(Workload, { metadata: { name, namespace: play.namespace }, spec }),
      );
      return performance.now();
    });

    const jobs = named('job', scaled(play.usualCount, scale));
    const { figures, requests } = await probedDrain(arena, play, jobs, longestGap);
    return {
      figures: {
        ...figures,
        'operator CPU a pending Workload, ms': filling.figures['operator CPU a job, ms'],
      },
      requests,
    };
  },
};
