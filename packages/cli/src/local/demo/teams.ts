// The demo's teams, with their quota and the racks that they share.
export const GPU = 'nvidia.com/gpu';
export const RACK = 'cloud.provider.com/topology-rack';

const TEAMS = [
  { name: 'vision', cohortName: 'research', gpus: 40, mayBorrow: 16 },
  { name: 'language', cohortName: 'research', gpus: 48, mayBorrow: 0 },
  { name: 'speech', cohortName: 'lab', gpus: 24, mayBorrow: 16 },
] as const;
export type Team = (typeof TEAMS)[number]['name'];

const kueue = (kind: string, name: string, fields: object, namespace?: string) => ({
  apiVersion: 'kueue.x-k8s.io/v1beta2',
  kind,
  metadata: { name, namespace },
  ...fields,
});

function objectsOf({ name, cohortName, gpus, mayBorrow }: (typeof TEAMS)[number]) {
  const resources = [
    { name: GPU, nominalQuota: gpus, borrowingLimit: mayBorrow },
    { name: 'cpu', nominalQuota: 16 * gpus },
  ];
  const spec = {
    cohortName,
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
    preemption: { withinClusterQueue: 'LowerPriority', reclaimWithinCohort: 'Any' },
    resourceGroups: [
      {
        coveredResources: [GPU, 'cpu', 'memory'],
        flavors: [
          {
            name: 'h100',
            resources: [...resources, { name: 'memory', nominalQuota: `${100 * gpus}Gi` }],
          },
        ],
      },
    ],
  };
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
    kueue('ClusterQueue', name, { spec }),
    kueue('LocalQueue', name, { spec: { clusterQueue: name } }, name),
  ];
}

const levels = ['cloud.provider.com/topology-block', RACK, 'kubernetes.io/hostname'];

export const TEAMS_AND_QUEUES = [
  kueue('Topology', 'racks', { spec: { levels: levels.map((nodeLabel) => ({ nodeLabel })) } }),
  kueue('ResourceFlavor', 'h100', {
    spec: { topologyName: 'racks', nodeLabels: { 'cloud.provider.com/node-group': 'tas-group' } },
  }),
  kueue('WorkloadPriorityClass', 'low', { value: -100 }),
  kueue('WorkloadPriorityClass', 'high', { value: 100 }),
  kueue('Cohort', 'lab', {}),
  kueue('Cohort', 'research', { spec: { parentName: 'lab' } }),
  ...TEAMS.flatMap(objectsOf),
];
