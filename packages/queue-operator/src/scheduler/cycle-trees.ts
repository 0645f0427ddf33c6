// Which cohort trees share a cycle, and which ClusterQueue runs it: the one whose name sorts first.
import { isDeepStrictEqual } from 'node:util';
import { ClusterQueue, ResourceFlavor } from '@headway-k8s/api';
import { indexBy, type Index, type View } from '@headway-k8s/core';
import type { QueueSettings } from '../config/settings.js';
import { flavorNames } from '../model/queues/spec.js';
import type { CohortTrees } from './quota/cohort-trees.js';

const flavorsWithTopology = indexBy(ResourceFlavor, ({ spec }) => (spec?.topologyName ? [''] : []));

/** The names of the queues that list a flavor. A change to their counters wakes no reader. */
const queuesByFlavor: Index<ClusterQueue, Set<string>> = {
  kind: ClusterQueue,
  keys: ({ spec }) => flavorNames(spec),
  empty: () => new Set(),
  add: (names, { metadata }) => names.add(metadata.name),
  remove: (names, { metadata }) => names.delete(metadata.name),
  equals: isDeepStrictEqual,
};

/**
 * The queues whose trees are scheduled with these. Trees that place by topology may share Nodes, and one
 * cycle for all of them keeps each from the room that another has given out or is freeing.
 */
function namesBeside(own: CohortTrees, view: View, settings: QueueSettings): readonly string[] {
  if (settings.waitForPodsReady?.blockAdmission)
    return view.list(ClusterQueue).map(({ metadata }) => metadata.name);
  const flavors = settings.topology ? [...view.bucket(flavorsWithTopology, '')] : [];
  const placing = new Set(
    flavors.flatMap(({ metadata }) => [...view.bucket(queuesByFlavor, metadata.name)]),
  );
  return [...own.queues()].some(({ metadata }) => placing.has(metadata.name)) ? [...placing] : [];
}

function isFirstIn(trees: CohortTrees, name: string): boolean {
  let isInside = false;
  for (const { metadata } of trees.queues()) {
    if (metadata.name < name) return false;
    isInside ||= metadata.name === name;
  }
  return isInside;
}

/** Whether a queue runs a cycle. If so, `trees`, which has its own, now has all the others of that cycle. */
export function runsCycle(
  { metadata: { name } }: ClusterQueue,
  trees: CohortTrees,
  view: View,
  settings: QueueSettings,
): boolean {
  if (!isFirstIn(trees, name)) return false;
  for (const other of namesBeside(trees, view, settings).toSorted()) {
    const queue = view.get(ClusterQueue, { name: other });
    if (queue) trees.addTreeOf(queue);
    if (other < name && !isFirstIn(trees, name)) return false;
  }
  return isFirstIn(trees, name);
}
