import { QueueLabel, Workload } from '@headway-k8s/api';
import { hasLabel, Pod } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { GATED_KINDS, isOfKind, JOB_KINDS } from '@headway-k8s/jobs';
import type { Connection } from '../cluster/connection.js';
import { mergeUnseen, readOnce, unseenIn, Watcher, type Reader } from '../cluster/reader.js';
import { placesInLine, type Places } from '../queues/line.js';
import { LivePlaces } from '../queues/live-places.js';
import { changesSince, leftWaiting, movedSince, type JobChange } from './changes.js';
import { testOf, type JobFilter } from './filter.js';
import { gatedTreesOf } from './gated-trees.js';
import { jobTreesOf } from './trees.js';
import { stuckHolding, summarise, type JobSummary } from './summary.js';

export interface JobScope extends JobFilter {
  /** Undefined for all namespaces. */
  readonly namespace?: string;
  readonly stuck?: boolean;
}

export interface JobList {
  readonly now: number;
  /** In the table's order. */
  readonly jobs: readonly JobSummary[];
  /** The jobs that the scope leaves out of `jobs`. */
  readonly others: readonly JobSummary[];
  readonly unseen: readonly string[];
  /** Set if no kind of job could be read. */
  readonly isBlind: boolean;
}

interface Differences {
  readonly changes: readonly JobChange[];
  /** The jobs that have only moved in line. */
  readonly moved: readonly JobSummary[];
}

/** Label keys that together select the Pods of every kind of job, and no other Pods. */
const POD_LABELS = [...new Set(JOB_KINDS.flatMap(({ podLabels }) => podLabels))];

const compare = (a = '', b = '') => Number(a > b) - Number(a < b);

function inTableOrder(a: JobSummary, b: JobSummary): number {
  return (
    (b.holds?.gpuHours ?? 0) - (a.holds?.gpuHours ?? 0) ||
    (a.holds && b.holds ? compare(a.waits[0]?.since, b.waits[0]?.since) : 0) ||
    compare(a.namespace, b.namespace) ||
    compare(a.kind.toLowerCase(), b.kind.toLowerCase()) ||
    compare(a.name, b.name)
  );
}

async function readJobs(
  connection: Connection,
  reader: Reader,
  scope: JobScope,
  placesOf: (workloads: readonly Workload[]) => Promise<Places>,
): Promise<JobList> {
  const { namespace, stuck } = scope;
  const passes = testOf(scope, connection.discovery);
  const isListed = (job: JobSummary) => (!stuck || !!job.holds) && passes(job);
  const [jobs, workloads, pods, gatedPods, parents] = await Promise.all([
    Promise.all(JOB_KINDS.map(({ kind }) => reader.list(kind, { namespace }))),
    reader.list(Workload, { namespace }),
    Promise.all(
      (stuck ? POD_LABELS : []).map((key) =>
        reader.list(Pod, { namespace, labels: hasLabel(key) }),
      ),
    ),
    reader.list(Pod, { namespace, labels: hasLabel(QueueLabel.managed) }),
    Promise.all(
      GATED_KINDS.filter((kind) => kind !== Pod).map((kind) =>
        reader.list(kind, { namespace, labels: hasLabel(QueueLabel.queueName) }),
      ),
    ),
  ]);
  const now = connection.now();
  const trees = jobTreesOf(
    jobs.flatMap(({ found }) => found),
    workloads.found,
    pods.flatMap(({ found }) => found),
  );
  const gated = gatedTreesOf(
    parents.flatMap(({ found }) => found),
    gatedPods.found,
    workloads.found,
  );
  const places = stuck ? undefined : await placesOf(workloads.found);
  const all = [...trees, ...gated].map((tree) => {
    const position = tree.workloads.map((workload) => places?.get(workload)).find(Boolean);
    const summary = { ...summarise(tree), position };
    return stuck ? { ...summary, holds: stuckHolding(tree, summary.waits, now) } : summary;
  });
  const hasOthers = workloads.found.some(({ metadata }) =>
    metadata.ownerReferences?.some((owner) => GATED_KINDS.some((kind) => isOfKind(owner, kind))),
  );
  return {
    now,
    jobs: all.filter(isListed).sort(inTableOrder),
    others: all.filter((job) => !isListed(job)),
    // A gated kind that cannot be read is missed only if a Workload shows that one is queued.
    unseen: unseenIn([...jobs, workloads, ...pods, ...(hasOthers ? [gatedPods, ...parents] : [])]),
    isBlind: JOB_KINDS.every(
      ({ kind }, index) => jobs[index]?.unseen ?? connection.discovery.notInstalled(kind),
    ),
  };
}

function unlessBlind(list: JobList): JobList {
  if (!list.isBlind) return list;
  throw new UserError(`cannot list any kind of job: ${mergeUnseen(list.unseen).join('; ')}`);
}

/** The jobs of every kind. Throws if no kind can be read. */
export async function listJobs(connection: Connection, scope: JobScope): Promise<JobList> {
  return unlessBlind(
    await readJobs(connection, readOnce(connection, { cached: true }), scope, (all) =>
      placesInLine(connection, all),
    ),
  );
}

/**
 * The list now and after each change, with what differs from the one before, until the signal is
 * aborted.
 */
export async function* watchJobs(
  connection: Connection,
  scope: JobScope,
  signal: AbortSignal,
): AsyncGenerator<JobList & Differences> {
  const watcher = new Watcher(connection);
  const places = new LivePlaces(connection, watcher.notice);
  let waiting: JobSummary[] = [];
  try {
    for (let last: JobList | undefined; !signal.aborted;) {
      const list = await readJobs(connection, watcher, scope, (all) => places.of(all));
      const changes = changesSince(last?.jobs ?? [], last ? list : unlessBlind(list), waiting);
      waiting = leftWaiting(waiting, changes);
      yield { ...list, changes, moved: movedSince(last?.jobs ?? [], list.jobs) };
      last = list;
      await watcher.changed(signal);
    }
  } finally {
    places.stop();
    await watcher.stop();
  }
}
