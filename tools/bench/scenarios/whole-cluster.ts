import { JobSet } from '@headway-k8s/api';
import { eventually } from '@headway-k8s/testing';
import { has } from '../jobs/below.js';
import { jobSetSpec } from '../jobs/jobset.js';
import { Milestones } from '../jobs/milestones.js';
import { inParallel, named } from '../jobs/play.js';
import { IN_QUEUE, openQueue, TIGHT_QUOTA } from '../jobs/queue.js';
import { measureDrain } from './drain.js';
import { scaled, type Scenario } from './scenario.js';

/** Queued JobSets, through Kubernetes' own controllers, its scheduler and simulated Nodes. */
export const wholeCluster: Scenario = {
  operators: ['queue'],
  alongside: ['jobset'],
  controllers: ['*'],
  nodes: 4,
  async run(arena, operator, scale) {
    await arena.enter('jobset');
    await arena.enter(operator);
    const namespace = await arena.world.namespace();
    await openQueue(arena, namespace, TIGHT_QUOTA);
    const milestones = new Milestones();
    await arena.watch(JobSet, (jobSet) => {
      if (has('Completed')(jobSet)) milestones.reach(jobSet.metadata.name, 'finished');
    });
    const spec = jobSetSpec(2, { isScheduled: true });
    const submit = (name: string) =>
      arena.client.create(JobSet, { metadata: { name, namespace, labels: IN_QUEUE }, spec });
    await eventually(() => submit('first'));
    await milestones.of('first', 'finished');
    await arena.quiet();

    const jobs = named('job', scaled(200, scale));
    return measureDrain(arena, jobs.length, async () => {
      await inParallel(jobs, submit);
      return milestones.lastOf(jobs, 'finished');
    });
  },
};
