import { setTimeout as sleep } from 'node:timers/promises';
import { JobSet, WorkloadPriorityClass } from '@headway-k8s/api';
import { isDeleting, Pod } from '@headway-k8s/core';
import { eventually, podScript } from '@headway-k8s/testing';
import type { Arena } from '../arena/arena.js';
import { GPU } from '../jobs/below.js';
import { named } from '../jobs/play.js';
import { IN_QUEUE, openQueue } from '../jobs/queue.js';
import { racksOf } from '../jobs/racks.js';
import { median } from '../statistics.js';
import { scaled, type Scenario } from './scenario.js';

const JOBS = 2;
const PODS_EACH = 4;
const PODS = JOBS * PODS_EACH;
const SAMPLES = 5;
/** Longer than the Job controller's batches, so that each step finds the cluster idle. */
const PAUSE_MS = 2500;
const URGENT = 'urgent';

function gangOf(name: string, namespace: string, { maxRestarts = 0, labels = {} }) {
  const resources = { requests: { cpu: '1', memory: '1Gi' }, limits: { [GPU]: 8 } };
  const containers = [{ name: 'main', image: 'example.com/trainer:1', resources }];
  const template = { spec: { restartPolicy: 'Never', containers } };
  const spec = { parallelism: PODS_EACH, completions: PODS_EACH, backoffLimit: 0, template };
  return {
    metadata: { name, namespace, labels: { ...IN_QUEUE, ...labels } },
    spec: {
      failurePolicy: { maxRestarts },
      replicatedJobs: [{ name: 'workers', replicas: JOBS, template: { spec } }],
    },
  };
}

/** Gives a function that waits until all Pods of one attempt of a gang run, and gives one of them. */
async function following(arena: Arena) {
  const running = new Map<string, Map<string, Pod>>();
  const waiting = new Map<string, (pod: Pod) => void>();
  await arena.watch(Pod, (pod: Pod) => {
    const { uid, labels = {} } = pod.metadata;
    if (pod.status?.phase !== 'Running' || isDeleting(pod)) return;
    const key = ['jobset-name', 'restart-attempt']
      .map((of) => labels[`jobset.sigs.k8s.io/${of}`])
      .join();
    running.set(key, (running.get(key) ?? new Map<string, Pod>()).set(uid, pod));
    if (running.get(key)?.size === PODS) waiting.get(key)?.(pod);
  });
  return (name: string, attempt = 0) =>
    new Promise<Pod>((resolve) => waiting.set(`${name},${attempt}`, resolve));
}

/** On Nodes with room for one gang: from a gang's preemption or failure until the next Pods all run. */
export const gang: Scenario = {
  operators: ['queue'],
  alongside: ['jobset'],
  controllers: ['*'],
  nodes: racksOf(1, 1, PODS),
  simulatedRunFor: 'forever',
  async run(arena, operator, scale) {
    const { client } = arena;
    await arena.enter('jobset');
    await arena.enter(operator);
    const namespace = await arena.world.namespace();
    await openQueue(arena, namespace, PODS, {
      gpusEach: 8,
      preemption: { withinClusterQueue: 'LowerPriority' },
    });
    await client.create(WorkloadPriorityClass, { metadata: { name: URGENT }, value: 100 });
    const whole = await following(arena);
    const submit = (name: string, options = {}) =>
      eventually(() => client.create(JobSet, gangOf(name, namespace, options)));
    const crash = ({ metadata }: Pod) =>
      client.patch(Pod, metadata, {
        metadata: { annotations: podScript({ runFor: '0s', exitCode: 1 }) },
      });

    const times: Record<string, number[]> = {};
    async function timed(figure: string, step: () => Promise<unknown>, next: Promise<Pod>) {
      await sleep(PAUSE_MS);
      const startedAt = performance.now();
      const [pod] = await Promise.all([next, step()]);
      (times[figure] ??= []).push(performance.now() - startedAt);
      return pod;
    }
    for (const low of named('low', scaled(SAMPLES, scale))) {
      const high = low.replace('low', 'high');
      await Promise.all([whole(low), submit(low)]);
      const urgent = { maxRestarts: 1, labels: { 'kueue.x-k8s.io/priority-class': URGENT } };
      const first = await timed('preempted, ms', () => submit(high, urgent), whole(high));
      const second = await timed('failed and restarted, ms', () => crash(first), whole(high, 1));
      await client.delete(JobSet, { name: low, namespace });
      const next = low.replace('low', 'next');
      await submit(next);
      await timed('failed for good, ms', () => crash(second), whole(next));
      await client.delete(JobSet, { name: next, namespace });
    }
    const figures = Object.entries(times).map(([figure, all]) => [figure, median(all)]);
    return { figures: Object.fromEntries(figures) };
  },
};
