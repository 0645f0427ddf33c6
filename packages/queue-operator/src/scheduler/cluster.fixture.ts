// Queues and Workloads in memory, with indexes that are kept up to date as a cache keeps them.
import { timestamp } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { DEFAULT_SETTINGS } from '../config/settings.js';
import { clusterQueueController } from '../controllers/queues/cluster-queue.js';
import {
  clusterQueue,
  condition,
  flavor,
  localQueue,
  NOW,
  podSet,
  workload,
} from '../objects.fixture.js';

export const FINAL = 'LessThanOrEqualToFinalShare';
export const INITIAL = 'LessThanInitialShare';
export const fair = (...preemptionStrategies) => ({ fairSharing: { preemptionStrategies } });

export const conditionOf = (w, type) => w.status?.conditions?.find((c) => c.type === type);
export const isTrue = (w, type) => conditionOf(w, type)?.status === 'True';

/**
 * A ClusterQueue in the cohort `all`, and a LocalQueue of its name. A bare quota is CPU of flavor
 * `a`.
 */
export function team(name, quota, spec = {}) {
  const groups = Array.isArray(quota) ? quota : [{ a: { cpu: quota } }];
  return [
    clusterQueue(groups, { cohortName: 'all', ...spec }, name),
    localQueue(name, { clusterQueue: name }),
  ];
}

export class TestCluster {
  now = NOW;
  /** Writes that were sent and have not arrived. */
  inFlight = [];
  /** Answers the lookup of an object that a preemptor's Pods need. */
  lookUp: (lookup) => object | undefined = () => undefined;
  readonly indexes = new Map();
  private readonly objects = new Map();
  private readonly controller;
  private version = 1;

  constructor(objects, settings = {}) {
    this.controller = clusterQueueController({ ...DEFAULT_SETTINGS, ...settings });
    this.put(flavor('a'), flavor('b'), ...objects.flat());
  }

  all(kind?) {
    return [...this.objects.values()].filter((object) => !kind || object.kind === kind);
  }

  get(name, kind = 'Workload') {
    return this.objects.get(`${kind} ${name}`);
  }

  put(...objects) {
    for (const object of objects) {
      const metadata = { ...object.metadata, resourceVersion: `${++this.version}` };
      this.replace(object, { ...object, metadata });
    }
  }

  remove(object) {
    this.replace(object, undefined);
  }

  /** Adds a Workload, younger than the last, to the queue named by the first letter of its name. */
  submit(name, requests, { count = 1, minCount = undefined, ...spec } = {}) {
    const asked = typeof requests === 'object' ? requests : { cpu: requests };
    const metadata = { creationTimestamp: timestamp((this.now += 1000)) };
    const podSets = [{ ...podSet(asked, { count }), minCount }];
    this.put(workload(name, podSets, { queueName: name[0], metadata, ...spec }));
    return this;
  }

  /** Submits a Workload and lets the cluster settle. */
  run(...submission) {
    return this.submit(...submission).settle();
  }

  view() {
    const view = viewOf(this.all(), {
      now: this.now,
      poll: (question) => this.lookUp(JSON.parse(question)),
    });
    const recount = view.bucket.bind(view);
    view.bucket = (index, key) => {
      const buckets = this.indexes.get(index) ?? this.indexes.set(index, new Map()).get(index);
      return buckets.get(key) ?? buckets.set(key, recount(index, key)).get(key);
    };
    return view;
  }

  decide(queue, view = this.view()) {
    const pending = this.inFlight.filter((write) => this.mayLand(write));
    return this.controller.decide(queue, view, (matters) => pending.filter(matters));
  }

  /** What all the queues would write to Workloads, deciding at the same moment. */
  plan(view = this.view()) {
    return this.all('ClusterQueue').flatMap((queue) => [...this.decide(queue, view).writes]);
  }

  mayLand({ target: { metadata } }) {
    return this.get(metadata.name)?.metadata.resourceVersion === metadata.resourceVersion;
  }

  land(write) {
    if (!this.mayLand(write)) return;
    const { reclaimablePods } = write.target.status ?? {};
    this.put({ ...write.target, status: { ...write.status, reclaimablePods } });
  }

  /** Schedules until nothing more is written. Evicted Workloads keep their quota. */
  schedule() {
    for (let cycles = 0; cycles < 20; cycles++) {
      const writes = this.plan();
      if (writes.length === 0) return this;
      for (const write of writes) this.land(write);
    }
    throw new Error('the scheduler does not come to rest');
  }

  /** Schedules, and lets every evicted Workload stop, until nothing changes. */
  settle() {
    for (let rounds = 0; rounds < 60; rounds++) {
      const stopping = Object.keys(this.schedule().victims());
      if (stopping.length === 0) return this;
      this.stop(...stopping);
    }
    throw new Error('preemption goes round in a cycle');
  }

  setConditions(name, changes, fields = {}) {
    const { status, ...rest } = this.get(name);
    const kept = status.conditions.filter(({ type }) => !changes.some((c) => c.type === type));
    this.put({ ...rest, status: { ...status, ...fields, conditions: [...kept, ...changes] } });
    return this;
  }

  stop(...names) {
    const released = [condition('QuotaReserved', 'False'), condition('Admitted', 'False')];
    for (const name of names) this.setConditions(name, released, { admission: undefined });
    return this;
  }

  finish(name) {
    return this.setConditions(name, [condition('Finished', 'True')]);
  }

  reserving() {
    return this.all('Workload').filter((w) => w.status?.admission && !isTrue(w, 'Finished'));
  }

  running() {
    const staying = this.reserving().filter((w) => !isTrue(w, 'Evicted'));
    return staying.map(({ metadata }) => metadata.name).sort();
  }

  /** The evicted Workloads that still hold quota, with their reasons. */
  victims() {
    const evicted = this.reserving().filter((w) => isTrue(w, 'Evicted'));
    return Object.fromEntries(
      evicted.map((w) => [w.metadata.name, conditionOf(w, 'Preempted')?.reason]),
    );
  }

  messageOf(name) {
    return conditionOf(this.get(name), 'QuotaReserved')?.message;
  }

  private replace({ kind, metadata: { name } }, next) {
    const last = this.get(name, kind);
    for (const [index, buckets] of this.indexes) {
      if (index.kind.kind !== kind) continue;
      const kept = (object) =>
        (object ? index.keys(object) : []).flatMap((k) => buckets.get(k) ?? []);
      for (const bucket of kept(last)) index.remove(bucket, last);
      for (const bucket of kept(next)) index.add(bucket, next);
    }
    if (next) this.objects.set(`${kind} ${name}`, next);
    else this.objects.delete(`${kind} ${name}`);
  }
}
