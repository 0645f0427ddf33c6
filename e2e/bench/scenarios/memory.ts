import { Pod } from '@headway-k8s/core';
import type { Arena } from '../arena/arena.js';
import { mebibytesOf } from '../arena/processes.js';
import { podTemplate, runPod } from '../jobs/below.js';
import { OPERATORS } from '../jobs/index.js';
import { inParallel, named, type Play } from '../jobs/play.js';
import { openQueue } from '../jobs/queue.js';
import { rest, scaled, warmedUp, type Scenario } from './scenario.js';

const [JOBS, PODS_EACH] = [100, 100];

/** As the Job controller would make them. */
function podsOf({ metadata: { name, namespace, uid }, spec }) {
  const owner = { apiVersion: 'batch/v1', kind: 'Job', name, uid, controller: true };
  return named(name, spec.parallelism).map((pod) => ({
    ...spec.template,
    metadata: { ...spec.template.metadata, name: pod, namespace, ownerReferences: [owner] },
  }));
}

async function runPodsOf({ client }: Arena, play: Play, job: string) {
  const children = play.childrenOf(job);
  await inParallel(
    children.flatMap((child) => (child.kind === 'Job' ? podsOf(child) : [child])),
    async (pod) => runPod(client, pod.metadata.uid ? pod : await client.create(Pod, pod)),
  );
}

export const memory: Scenario = {
  operators: OPERATORS,
  async run(arena, operator, scale) {
    const { contender, play } = await warmedUp(arena, operator);
    const atRest = async () => (await rest(scale), mebibytesOf(contender.pid));
    const idle = await atRest();

    const jobs = named('job', scaled(JOBS, scale));
    const { namespace } = play;
    await inParallel(named('other', jobs.length * PODS_EACH), (name) =>
      arena.client.create(Pod, { metadata: { name, namespace }, ...podTemplate('main') }),
    );
    const amongOthers = await atRest();

    play.endsAtOnce = false;
    if (operator === 'queue') await openQueue(arena, namespace, jobs.length * PODS_EACH);
    await inParallel(jobs, (job) => play.submit(job, { size: PODS_EACH }));
    await play.milestones.lastOf(jobs, 'started');
    // Ray's are running already.
    if (operator !== 'ray') for (const job of jobs) await runPodsOf(arena, play, job);
    return {
      figures: {
        'idle, MiB': idle,
        "with others' Pods, MiB": amongOthers,
        'with its own Pods too, MiB': await atRest(),
        'peak, MiB': mebibytesOf(contender.pid, 'VmHWM'),
      },
    };
  },
};
