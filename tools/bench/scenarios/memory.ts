import { Pod } from '@headway-k8s/core';
import type { Arena } from '../arena/arena.js';
import { mebibytesOf } from '../arena/processes.js';
import type { Contender } from '../arena/contender.js';
import { podTemplate, runPod } from '../jobs/below.js';
import { PROGRAMS } from '../jobs/index.js';
import { inParallel, named, type Play } from '../jobs/play.js';
import { openQueue } from '../jobs/queue.js';
import { rest, scaled, warmedUp, type Scenario } from './scenario.js';

const JOBS = 100;
const PODS_EACH = 100;

/** As the Job controller would make them. */
function podsOf({ metadata: { name, namespace, uid }, spec }) {
  const owner = { apiVersion: 'batch/v1', kind: 'Job', name, uid, controller: true };
  return named(name, spec.parallelism).map((pod) => ({
    ...spec.template,
    metadata: { ...spec.template.metadata, name: pod, namespace, ownerReferences: [owner] },
  }));
}

/** Gives their names. */
export async function runPodsOf({ client }: Arena, play: Play, job: string): Promise<string[]> {
  const pods = play.childrenOf(job).flatMap((one) => (one.kind === 'Job' ? podsOf(one) : [one]));
  await inParallel(pods, async (pod) =>
    runPod(client, pod.metadata.uid ? pod : await client.create(Pod, pod)),
  );
  return pods.map(({ metadata }) => metadata.name);
}

async function atRest({ pid }: Contender, scale: number) {
  await rest(scale);
  return mebibytesOf(pid);
}

export const ownPods: Scenario = {
  operators: PROGRAMS,
  async run(arena, operator, scale) {
    const { contender, play } = await warmedUp(arena, operator);
    const idle = await atRest(contender, scale);
    const jobs = named('job', scaled(JOBS, scale));
    Object.assign(play, { endsAtOnce: false, runsPodsAtOnce: false });
    if (operator === 'queue') await openQueue(arena, play.namespace, jobs.length * PODS_EACH);
    await inParallel(jobs, (job) => play.submit(job, { size: PODS_EACH }));
    await play.milestones.lastOf(jobs, 'started');
    for (const job of jobs) await runPodsOf(arena, play, job);
    return {
      figures: {
        'idle, MiB': idle,
        'with the Pods, MiB': await atRest(contender, scale),
        'peak, MiB': mebibytesOf(contender.pid, 'VmHWM'),
      },
    };
  },
};

export const otherPods: Scenario = {
  operators: ['queue'],
  async run(arena, operator, scale) {
    const { contender, play } = await warmedUp(arena, operator);
    const { namespace } = play;
    await inParallel(named('other', scaled(JOBS, scale) * PODS_EACH), (name) =>
      arena.client.create(Pod, { metadata: { name, namespace }, ...podTemplate('main') }),
    );
    return { figures: { 'with the Pods, MiB': await atRest(contender, scale) } };
  },
};
