// What a Pod that cannot start names or asks for, and does not get.
import {
  readableQuantity,
  metadataOf,
  Node,
  parseQuantity,
  PersistentVolumeClaim,
  podRequests,
  referencesToRun,
} from '@headway-k8s/core';
import type { Pod } from '@headway-k8s/core';
import { refOf, refTo, timeOf } from '../cluster/ref.js';
import { type Diagnosis } from './diagnosis.js';
import { type Finding } from './report.js';

/** Metadata is enough to show that an object exists. */
export async function missingReference(
  diagnosis: Diagnosis,
  pod: Pod,
): Promise<Finding | undefined> {
  const { namespace = '', creationTimestamp } = pod.metadata;
  // Before a Pod has a Node, only a missing claim can hold it up.
  const needed = referencesToRun(pod.spec)
    .filter(({ kind }) => pod.spec.nodeName ?? kind === PersistentVolumeClaim)
    .map(({ kind, name }) => ({ kind, name, namespace }));
  const found = await Promise.all(
    needed.map(async (one) =>
      diagnosis.noted(await diagnosis.snapshot.get(metadataOf(one.kind), one)),
    ),
  );
  const [first, ...others] = needed
    .filter((_, index) => found[index]?.length === 0)
    .map((one) => refTo(one.kind, one));
  if (!first) return undefined;
  const more = others.filter(({ kind, name }) => kind !== first.kind || name !== first.name);
  return {
    reason: `${first.kind as 'Secret' | 'ConfigMap' | 'PersistentVolumeClaim'}NotFound`,
    message: `${first.kind} ${first.name} does not exist in namespace ${namespace}.`,
    object: first,
    since: timeOf(creationTimestamp),
    facts: [...new Set(more.map(({ kind, name }) => `Nor does ${kind} ${name}.`))],
    wakes: 'its creation',
    next: { advice: `Create ${first.kind} ${first.name}, or correct the name in the job.` },
  };
}

/** Tells a Pod that no Node could ever hold from one that waits for room. */
export async function tooLargeForNodes(
  diagnosis: Diagnosis,
  pod: Pod,
): Promise<Finding | undefined> {
  const query = { labels: pod.spec.nodeSelector };
  const nodes = diagnosis.noted(await diagnosis.snapshot.list(Node, query)) ?? [];
  const requests = podRequests(pod.spec);
  for (const [resource, wanted] of nodes.length > 0 ? requests : []) {
    const most = nodes
      .map(({ status }) => parseQuantity(status?.allocatable?.[resource]) ?? 0n)
      .reduce((a, b) => (a > b ? a : b));
    if (wanted <= most) continue;
    return {
      reason: 'NoNodeFits',
      message: `Pod ${pod.metadata.name} needs ${readableQuantity(resource, wanted)} ${resource} on one Node, and the largest that it may use has ${readableQuantity(resource, most)}.`,
      object: refOf(pod),
      wakes: 'a larger Node joining',
    };
  }
  return undefined;
}
