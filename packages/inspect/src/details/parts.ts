// What belongs to one job.
import { QueueLabel, Workload } from '@headway-k8s/api';
import { hasLabel, Pod, type KubeObject } from '@headway-k8s/core';
import { GATED_KINDS, isOfKind } from '@headway-k8s/jobs';
import type { Connection } from '../cluster/connection.js';
import { readOnce, unseenIn } from '../cluster/reader.js';
import { isExactly } from '../cluster/ref.js';
import { readTarget, type Target } from '../cluster/target.js';
import { gatedTreesOf } from '../jobs/gated-trees.js';
import type { JobTree } from '../jobs/summary.js';
import { podsOf, podSourceOn } from '../objects/pods.js';

export interface Parts extends JobTree {
  readonly unseen: readonly string[];
}

/** No label leads from a Pod group or a Deployment to its Workloads, so the namespace's are read. */
async function readGated(connection: Connection, job: KubeObject): Promise<Parts | undefined> {
  const { namespace, uid } = job.metadata;
  const reader = readOnce(connection);
  const [pods, workloads] = await Promise.all([
    reader.list(Pod, { namespace, labels: hasLabel(QueueLabel.managed) }),
    reader.list(Workload, { namespace }),
  ]);
  const tree = gatedTreesOf(isExactly(job, Pod) ? [] : [job], pods.found, workloads.found).find(
    (one) => [one.job, ...one.pods].some(({ metadata }) => metadata.uid === uid),
  );
  return tree && { ...tree, job, unseen: unseenIn([pods, workloads]) };
}

async function readOwned(connection: Connection, job: KubeObject): Promise<Parts> {
  const { namespace, uid } = job.metadata;
  const reader = readOnce(connection);
  const unseen = new Set<string>();
  const [workloads, pods] = await Promise.all([
    reader.list(Workload, { namespace, labels: { matchLabels: { [QueueLabel.jobUid]: uid } } }),
    podsOf(
      podSourceOn(connection, reader, (what) => unseen.add(what)),
      job,
    ),
  ]);
  return {
    job,
    children: [],
    workloads: [...workloads.found],
    pods,
    unseen: [...unseen, ...unseenIn([workloads])],
  };
}

export async function readParts(connection: Connection, target: Target): Promise<Parts> {
  const { object: job } = await readTarget(connection, target);
  const isGated = GATED_KINDS.some((kind) => isOfKind(job, kind));
  return (isGated && (await readGated(connection, job))) || readOwned(connection, job);
}
