import { Workload } from '@headway-k8s/api';
import { hasLabel, Pod } from '@headway-k8s/core';
import { JOB_KINDS } from '@headway-k8s/jobs';
import type { Connection } from '../inspect/connection.js';
import { unseenIn, type Reader } from '../inspect/reader.js';
import { familiesOf } from './families.js';
import { stuckHolding, summarise, type JobSummary } from './summary.js';

export interface Scope {
  /** Left out, it means all. */
  readonly namespace?: string;
  readonly stuck?: boolean;
}

export interface Survey {
  readonly now: number;
  /** In the table's order. */
  readonly jobs: readonly JobSummary[];
  /** Those that `--stuck` leaves out. */
  readonly others: readonly JobSummary[];
  readonly unseen: readonly string[];
  /** Set if no kind of job could be read. */
  readonly isBlind: boolean;
}

/** Between them, they find the Pods of every kind of job and no others. */
const POD_LABELS = [...new Set(JOB_KINDS.flatMap(({ podLabels }) => podLabels))];

const compare = (a = '', b = '') => Number(a > b) - Number(a < b);

export function inTableOrder(a: JobSummary, b: JobSummary): number {
  return (
    (b.holds?.gpuHours ?? 0) - (a.holds?.gpuHours ?? 0) ||
    (a.holds && b.holds ? compare(a.waits[0]?.since, b.waits[0]?.since) : 0) ||
    compare(a.namespace, b.namespace) ||
    compare(a.kind.toLowerCase(), b.kind.toLowerCase()) ||
    compare(a.name, b.name)
  );
}

export async function survey(
  connection: Connection,
  reader: Reader,
  { namespace, stuck }: Scope,
): Promise<Survey> {
  const [jobs, workloads, pods] = await Promise.all([
    Promise.all(JOB_KINDS.map(({ kind }) => reader.list(kind, { namespace }))),
    reader.list(Workload, { namespace }),
    Promise.all(
      (stuck ? POD_LABELS : []).map((key) =>
        reader.list(Pod, { namespace, labels: hasLabel(key) }),
      ),
    ),
  ]);
  const now = connection.now();
  const all = familiesOf(
    jobs.flatMap(({ found }) => found),
    workloads.found,
    pods.flatMap(({ found }) => found),
  ).map((family) => {
    const summary = summarise(family);
    return stuck ? { ...summary, holds: stuckHolding(family, summary.waits, now) } : summary;
  });
  return {
    now,
    jobs: all.filter(({ holds }) => !stuck || holds).sort(inTableOrder),
    others: all.filter(({ holds }) => stuck && !holds),
    unseen: unseenIn([...jobs, workloads, ...pods]),
    isBlind: JOB_KINDS.every(
      ({ kind }, index) => jobs[index]?.unseen ?? connection.catalogue.notInstalled(kind),
    ),
  };
}
