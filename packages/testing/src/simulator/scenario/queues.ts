// Two queues in one cohort, with too little quota for all their jobs.
import { NAMESPACE, type World } from '../world.js';

export const QUEUES = ['a', 'b'] as const;

export function quotaSpec({ dice }: World) {
  const borrowingLimit = dice.pick([undefined, undefined, 0, 2]);
  const resources = [{ name: 'cpu', nominalQuota: dice.between(2, 6), borrowingLimit }];
  return { resourceGroups: [{ coveredResources: ['cpu'], flavors: [{ name: 'any', resources }] }] };
}

export function createQueues(world: World): void {
  const { store, dice } = world;
  store.create('ResourceFlavor', { metadata: { name: 'any' } }, 'user');
  for (const [name, value] of Object.entries({ low: 1, high: 10 }))
    store.create('WorkloadPriorityClass', { metadata: { name }, value }, 'user');
  for (const name of QUEUES) {
    const preemption = {
      withinClusterQueue: dice.pick(['Never', 'LowerPriority', 'LowerPriority']),
      reclaimWithinCohort: dice.pick(['Never', 'Any', 'LowerPriority']),
    };
    const spec = { cohortName: 'all', namespaceSelector: {}, preemption, ...quotaSpec(world) };
    store.create('ClusterQueue', { metadata: { name }, spec }, 'user');
    store.create(
      'LocalQueue',
      { metadata: { name, namespace: NAMESPACE }, spec: { clusterQueue: name } },
      'user',
    );
  }
}
