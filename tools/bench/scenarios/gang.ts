import { setTimeout as sleep } from 'node:timers/promises';
import { JobSet, JobSetLabel, WorkloadPriorityClass } from '@headway-k8s/api';
import { isDeleting, Job, Pod } from '@headway-k8s/core';
import { eventually, podScript } from '@headway-k8s/testing';
import type { Arena } from '../arena/arena.js';
import { SIDES, type SideName } from '../arena/sides.js';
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
const PREEMPTED = 'preempted, ms';

function jobSpec(labels?: object) {
  const resources = { requests: { cpu: '1', memory: '1Gi' }, limits: { [GPU]: 8 } };
  const containers = [{ name: 'main', image: 'example.com/trainer:1', resources }];
  const template = { metadata: { labels }, spec: { restartPolicy: 'Never', containers } };
  return { parallelism: PODS_EACH, completions: PODS_EACH, backoffLimit: 0, template };
}

function gangOf(name: string, namespace: string, { maxRestarts = 0, labels = {} }) {
  return {
    metadata: { name, namespace, labels: { ...IN_QUEUE, ...labels } },
    spec: {
      failurePolicy: { maxRestarts },
      replicatedJobs: [{ name: 'workers', replicas: JOBS, template: { spec: jobSpec() } }],
    },
  };
}

/** Times each step, until all Pods of the attempt that follows it run. */
class Stopwatch {
  private readonly times = new Map<string, number[]>();
  private readonly running = new Map<string, Set<string>>();
  private readonly waiting = new Map<string, (pod: Pod) => void>();

  see(pod: Pod) {
    const { uid, labels = {} } = pod.metadata;
    if (pod.status?.phase !== 'Running' || isDeleting(pod)) return;
    const key = `${labels[JobSetLabel.name]} ${labels[JobSetLabel.restartAttempt] ?? 0}`;
    const uids = (this.running.get(key) ?? new Set<string>()).add(uid);
    this.running.set(key, uids);
    if (uids.size === PODS) this.waiting.get(key)?.(pod);
  }

  /** Gives one of those Pods. A step with no figure is not timed. */
  async time(figure: string | undefined, step: () => Promise<unknown>, gang: string, attempt = 0) {
    const whole = new Promise<Pod>((resolve) => this.waiting.set(`${gang} ${attempt}`, resolve));
    if (figure) await sleep(PAUSE_MS);
    const startedAt = performance.now();
    const [pod] = await Promise.all([whole, step()]);
    if (figure)
      this.times.set(figure, [...(this.times.get(figure) ?? []), performance.now() - startedAt]);
    return pod;
  }

  get figures() {
    return Object.fromEntries([...this.times].map(([figure, all]) => [figure, median(all)]));
  }
}

async function underOperators(arena: Arena, namespace: string, watch: Stopwatch, samples: number) {
  const { client } = arena;
  await arena.enter('jobset');
  await arena.enter('queue');
  const preemption = { withinClusterQueue: 'LowerPriority' };
  await openQueue(arena, namespace, PODS, { gpusEach: 8, preemption });
  await client.create(WorkloadPriorityClass, { metadata: { name: URGENT }, value: 100 });
  const submit = (name: string, options = {}) =>
    eventually(() => client.create(JobSet, gangOf(name, namespace, options)));
  const annotations = podScript({ runFor: '0s', exitCode: 1 });
  const crash = ({ metadata }: Pod) => client.patch(Pod, metadata, { metadata: { annotations } });
  const urgent = { maxRestarts: 1, labels: { 'kueue.x-k8s.io/priority-class': URGENT } };

  for (const low of named('low', samples)) {
    const high = low.replace('low', 'high');
    const next = low.replace('low', 'next');
    await watch.time(undefined, () => submit(low), low);
    const first = await watch.time(PREEMPTED, () => submit(high, urgent), high);
    const second = await watch.time('failed and restarted, ms', () => crash(first), high, 1);
    await client.delete(JobSet, { name: low, namespace });
    await submit(next);
    await watch.time('failed for good, ms', () => crash(second), next);
    await client.delete(JobSet, { name: next, namespace });
  }
}

/** What Kubernetes' own controllers take, if one gang's Jobs are suspended as the next one's are made. */
async function byHand({ client }: Arena, namespace: string, watch: Stopwatch, samples: number) {
  const forJobsOf = (gang: string, send: (metadata) => Promise<unknown>) =>
    Promise.all(named(gang, JOBS).map((name) => send({ name, namespace })));
  const start = (gang: string) =>
    forJobsOf(gang, (metadata) =>
      client.create(Job, { metadata, spec: jobSpec({ [JobSetLabel.name]: gang }) }),
    );
  const stop = (gang: string) =>
    forJobsOf(gang, (metadata) => client.patch(Job, metadata, { spec: { suspend: true } }));
  let last = 'first';
  await watch.time(undefined, () => start(last), last);
  for (const gang of named('gang', samples)) {
    await watch.time(PREEMPTED, () => Promise.all([stop(last), start(gang)]), gang);
    last = gang;
  }
}

/** On Nodes with room for one gang: from a gang's preemption or failure until the next Pods all run. */
export const gang: Scenario = {
  operators: ['queue'],
  alongside: ['jobset'],
  sides: Object.keys(SIDES) as SideName[],
  controllers: ['*'],
  nodes: racksOf(1, 1, PODS),
  simulatedRunFor: 'forever',
  async run(arena, _, scale) {
    const watch = new Stopwatch();
    await arena.watch(Pod, (pod) => watch.see(pod));
    const play = arena.options.side === SIDES.floor ? byHand : underOperators;
    await play(arena, await arena.world.namespace(), watch, scaled(SAMPLES, scale));
    return { figures: watch.figures };
  },
};
