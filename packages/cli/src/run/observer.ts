import { ClusterQueue, QueueLabel, Workload } from '@headway-k8s/api';
import { apiVersionOf, Event, Pod, type Kind, type KubeObject } from '@headway-k8s/core';
import {
  UserError,
  watchKind,
  type ApiClient,
  type Availability,
  type KindWatch,
} from '@headway-k8s/core/runtime';
import type { Placed } from '../manifests/applier.js';
import type { Say } from '../terminal/screen.js';
import { ownerKeys, possibleOwners } from './job-kinds.js';

/** All that is known of one job. */
export interface ObservedJob {
  /** Its last state, even once it is gone. */
  readonly job: KubeObject;
  readonly isGone: boolean;
  readonly workload?: Workload;
  /** The ClusterQueue that holds quota for it. */
  readonly clusterQueue?: ClusterQueue;
  readonly pods: readonly Pod[];
  readonly warnings: readonly Event[];
}

export interface ObserverOptions {
  readonly client: ApiClient;
  readonly say: Say;
}

/** Watches the jobs of a run and what surrounds them. */
export class Observer {
  private readonly jobs = new Map<string, { job: KubeObject; isGone: boolean }>();
  private readonly jobWatches: KindWatch<KubeObject>[] = [];
  private readonly pods: KindWatch<Pod>[] = [];
  private readonly workloads: KindWatch<Workload>[] = [];
  private readonly clusterQueues: KindWatch<ClusterQueue>[] = [];
  private readonly events: KindWatch<Event>[] = [];
  private hasChanged = true;

  constructor(private readonly options: ObserverOptions) {}

  /** Call it before the jobs are made: one with a TTL of 0 shows its result only to a watch. */
  async watch(entries: readonly Placed[]): Promise<void> {
    const answers: Promise<unknown>[] = [];
    const open = <T extends KubeObject>(
      kind: Kind<T>,
      namespace: string | undefined,
      role: Role,
    ) => {
      const { watch, answered } = this.open(kind, namespace, role);
      answers.push(answered);
      return watch;
    };
    for (const namespace of new Set(entries.map(({ object }) => object.metadata.namespace))) {
      const here = entries.filter(({ object }) => object.metadata.namespace === namespace);
      for (const kind of new Map(
        here.map(({ kind }) => [apiVersionOf(kind) + kind.plural, kind]),
      ).values()) {
        this.jobWatches.push(open(kind, namespace, 'job'));
      }
      this.pods.push(open(Pod, namespace, 'detail'));
      this.workloads.push(open(Workload, namespace, 'detail'));
      this.events.push(open(Event, namespace, 'detail'));
    }
    if (entries.some(({ object }) => object.metadata.labels?.[QueueLabel.queueName])) {
      this.clusterQueues.push(open(ClusterQueue, undefined, 'detail'));
    }
    await Promise.all(answers);
  }

  /** Whether anything has changed since this was last asked. */
  takeChanges(): boolean {
    const { hasChanged } = this;
    this.hasChanged = false;
    return hasChanged;
  }

  /** Why what is shown may be out of date. */
  get trouble(): string | undefined {
    return this.jobWatches
      .map(({ availability }) => ('message' in availability ? availability.message : undefined))
      .find(Boolean);
  }

  observedJobs(created: readonly KubeObject[]): ObservedJob[] {
    const pods = groupBy(this.pods, possibleOwners);
    const workloads = groupBy(this.workloads, ({ metadata }) => [
      metadata.labels?.[QueueLabel.jobUid],
    ]);
    const clusterQueues = groupBy(this.clusterQueues, ({ metadata }) => [metadata.name]);
    const warnings = groupBy(this.events, ({ involvedObject }) => [involvedObject.uid]);
    return created.map((job) => {
      const { uid } = job.metadata;
      const own = ownerKeys(job).flatMap((key) => pods.get(key) ?? []);
      const subjects = new Set([uid, ...own.map(({ metadata }) => metadata.uid)]);
      const workload = workloads.get(uid)?.at(-1);
      return {
        ...(this.jobs.get(uid) ?? { job, isGone: false }),
        workload,
        clusterQueue: clusterQueues.get(workload?.status?.admission?.clusterQueue)?.[0],
        pods: own,
        warnings: [...subjects].flatMap((subject) => warnings.get(subject) ?? []),
      };
    });
  }

  /** Reads jobs that no event has shown, since one may be created and deleted while its watch is broken. */
  async confirm(kind: Kind, job: KubeObject): Promise<void> {
    const { uid } = job.metadata;
    if (this.jobs.has(uid)) return;
    const stored = await this.options.client.get(kind, job.metadata);
    if (stored?.metadata.uid !== uid && !this.jobs.has(uid))
      this.jobs.set(uid, { job, isGone: true });
  }

  async stop(): Promise<void> {
    const all = [this.jobWatches, this.pods, this.workloads, this.clusterQueues, this.events];
    await Promise.all(all.flat().map((watch) => watch.stop()));
  }

  private open<T extends KubeObject>(kind: Kind<T>, namespace: string | undefined, role: Role) {
    const { client, say } = this.options;
    let answer: (availability: Availability) => void;
    const answered = new Promise<Availability>((resolve) => (answer = resolve)).then((first) => {
      if (role === 'job' && first.state !== 'ready') throw new UserError(first.message);
      if (first.state === 'forbidden')
        say(`Some progress will not show: ${first.message}`, 'waiting');
    });
    const watch = watchKind(client, kind, {
      namespace,
      fields: kind.kind === Event.kind ? { type: 'Warning' } : undefined,
      onAvailability: (availability) => {
        if (availability.state === 'syncing') return;
        answer(availability);
        this.hasChanged = true;
      },
      onChange: ({ before, after }) => {
        if (role === 'job' && before)
          this.jobs.set(before.metadata.uid, { job: before, isGone: true });
        if (role === 'job' && after)
          this.jobs.set(after.metadata.uid, { job: after, isGone: false });
        this.hasChanged = true;
      },
    });
    return { watch, answered };
  }
}

type Role = 'job' | 'detail';

function groupBy<T>(watches: readonly KindWatch<T>[], keysOf: (item: T) => (string | undefined)[]) {
  const groups = new Map<string | undefined, T[]>();
  for (const item of watches.flatMap((watch) => watch.list())) {
    for (const key of keysOf(item)) {
      if (!groups.get(key)?.push(item)) groups.set(key, [item]);
    }
  }
  return groups;
}
