// Two queues in one cohort, with too little quota for all their jobs.
import { NAMESPACE, type World } from '../world.js';
import { addAdmissionCheck } from './admission-check.js';
import { createTopology, TOPOLOGY } from './racks.js';
import { FLAVOR_LABELS } from '../cluster/labels.js';

export const QUEUES = ['a', 'b'] as const;

export function quotaSpec({ dice }: World) {
  const borrowingLimit = dice.pick([undefined, undefined, 0, 2]);
  const resources = [{ name: 'cpu', nominalQuota: dice.between(2, 6), borrowingLimit }];
  return {
    resourceGroups: [{ coveredResources: ['cpu'], flavors: [{ name: 'cheap', resources }] }],
  };
}

export function createQueues(world: World): void {
  const { store, dice, time } = world;
  const addLocalQueue = (name: string, clusterQueue: string) =>
    store.create(
      'LocalQueue',
      { metadata: { name, namespace: NAMESPACE }, spec: { clusterQueue } },
      'user',
    );
  store.create(
    'ResourceFlavor',
    {
      metadata: { name: 'cheap' },
      spec: { nodeLabels: FLAVOR_LABELS, topologyName: world.hasRacks ? TOPOLOGY : undefined },
    },
    'user',
  );
  if (world.hasRacks) createTopology(world);
  for (const [name, value] of Object.entries({ low: 1, high: 10 }))
    store.create('WorkloadPriorityClass', { metadata: { name }, value }, 'user');
  for (const name of QUEUES) {
    const preemption = {
      withinClusterQueue: dice.pick(['Never', 'LowerPriority', 'LowerPriority']),
      reclaimWithinCohort: dice.pick(['Never', 'Any', 'LowerPriority']),
    };
    const spec = {
      cohortName: 'all',
      namespaceSelector: {},
      preemption,
      fairSharing: { weight: dice.between(1, 3) },
      admissionChecksStrategy: dice.chance(0.2) ? addAdmissionCheck(world, name) : undefined,
      ...quotaSpec(world),
    };
    store.create('ClusterQueue', { metadata: { name }, spec }, 'user');
    addLocalQueue(name, name);
  }
  if (!world.hasTenant) return;
  addLocalQueue('default', QUEUES[0]);
  // Every job is then younger than the default queue, however the clock jumps.
  time.wallOffset += 3_600_000;
}
