// Questions about a Workload's place in its cohort tree. They read all of the tree's usage, so ask
// them rarely.
import { ClusterQueue, type Workload } from '@headway-k8s/api';
import type { View } from '@headway-k8s/core';
import { heldAdmission, type Admission } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { pendingGroupsOf } from '../../scheduler/pending/groups.js';
import { ReferenceChecks } from '../../scheduler/preemption/references.js';
import { Capacity } from '../../scheduler/quota/capacity.js';
import { CohortTrees } from '../../scheduler/quota/cohort-trees.js';
import { reservedQuantities, reservedUsage } from '../../scheduler/quota/usage.js';

function treeOf({ clusterQueue: name }: Admission, view: View) {
  const own = view.get(ClusterQueue, { name });
  const trees = new CohortTrees(view);
  if (own) trees.addTreeOf(own);
  return [...trees.queues()].map((queue) => ({ queue, node: trees.nodeFor(queue) }));
}

/** Whether an admission is within every limit, beside all the other Workloads that hold quota. */
export function fitsItsQueue(workload: Workload, admission: Admission, view: View): boolean {
  const nodes = treeOf(admission, view).map(({ node }) => node);
  const node = nodes.find(({ name }) => name === admission.clusterQueue);
  if (!node) return false;
  const capacity = new Capacity(nodes.map((one) => reservedUsage(one, view)));
  const own = { node, quantities: reservedQuantities(workload, admission) };
  return heldAdmission(workload) ? capacity.fitsAsAdded(own) : capacity.fits(own);
}

/** Whether a Workload that could ever be admitted waits for one of an admission's flavors. */
export function isWaitedFor(admission: Admission, settings: QueueSettings, view: View): boolean {
  const held = new Set(
    admission.podSetAssignments.flatMap(({ flavors }) => Object.values(flavors ?? {})),
  );
  const references = new ReferenceChecks(view, settings);
  return treeOf(admission, view)
    .flatMap(({ queue, node }) => pendingGroupsOf(queue, node, view, settings, references))
    .filter(({ overMaxQuota, cannotStart }) => !overMaxQuota && !cannotStart)
    .flatMap(({ request }) => request.flatMap(({ groups }) => groups))
    .some(({ flavors }) => flavors.some(({ name }) => held.has(name)));
}
