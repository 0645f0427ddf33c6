// What one seed chooses: the cluster, its queues, and the operators with their flags.
import { DEFAULT_SETTINGS, type Instance } from '@headway-k8s/core/internal';
import { HOSTNAME } from '../../cluster/labels.js';
import type { Dice } from '../../dice.js';
import type { Draft } from '../../model/objects.js';
import { instanceFor } from '../../process.js';
import type { SystemUnderTest } from '../../simulate.js';
import type { World } from '../../world.js';

export const HONEST = ['alice', 'bob', 'carol'] as const;
export const HOSTILE = 'mallory';

const GOOD_RUN_MS = 10_000;
export const RETRY_AFTER_MS = 240_000;
export const OUTAGE_SPAN_MS = 15_000;

/** Unless `isWhole`, jobs come admitted, and only the controllers that judge Nodes run. */
export function chooseSetting(dice: Dice, isWhole: boolean) {
  const nodes = Array.from({ length: dice.between(4, 6) }, (_, index) => `node-${index}`);
  const hasTopology = isWhole && dice.chance(0.4);
  return {
    isWhole,
    nodes,
    hasTopology,
    kind: isWhole && dice.chance(0.5) ? 'JobSet' : 'Job',
    // Topology pins a job to its Nodes, so without avoidance it never runs elsewhere.
    avoids: hasTopology || dice.chance(0.5),
    /** Too little for one Node, or enough. */
    maxAvoidedPercent: dice.chance(0.15) ? 10 : 25,
    faultOdds: dice.chance(0.15) ? 0.002 : 0,
  };
}
export type Setting = ReturnType<typeof chooseSetting>;

const JUDGING = ['Workload', 'NodeHistory'];

export function instancesFor({ operators }: SystemUnderTest, setting: Setting): Instance[] {
  const { kind, avoids, hasTopology } = setting;
  const policy = `{ action: Retry, maxRetries: 2, rateLimit: { actions: 100 }, rules: { ImagePullFailed: { timeout: 12s }, PodNotReady: { timeout: 12s } } }`;
  const flags = { 'stall-policy': [policy], 'avoid-failed-nodes': avoids ? ['60s'] : [] };
  const shared = {
    ...DEFAULT_SETTINGS,
    leaderElect: false,
    healthAddress: 'off',
    metricsAddress: 'off',
    webhookAddress: 'off',
    auditMs: 0,
  } as const;
  const queue = instanceFor(operators.queue, {
    ...shared,
    featureGates: { DisableWaitForPodsReady: true, TopologyAwareScheduling: hasTopology },
    fields: {
      apiVersion: 'config.kueue.x-k8s.io/v1beta2',
      integrations: {
        frameworks: ['batch/job', ...(kind === 'JobSet' ? ['jobset.x-k8s.io/jobset'] : [])],
      },
    },
    flags: {
      ...flags,
      'avoid-suspect-nodes': [String(avoids)],
      'max-avoided-nodes': [`${setting.maxAvoidedPercent}%`],
      'suspect-good-run': [`${GOOD_RUN_MS}ms`],
      'suspect-outage-span': [`${OUTAGE_SPAN_MS}ms`],
      'suspect-retry-after': [`${RETRY_AFTER_MS}ms`],
    },
  });
  const jobSets = kind === 'JobSet' ? [instanceFor(operators.jobset, { ...shared, flags })] : [];
  return [queue, ...jobSets].map((instance) => ({
    ...instance,
    upstreamScope: undefined,
    controllers: instance.controllers.filter(
      (one) => setting.isWhole || JUDGING.includes(one.kind.kind),
    ),
  }));
}

export function createQueues({ store }: World, { hasTopology }: Setting): void {
  const add = (kind: string, metadata: Draft['metadata'], spec?: Draft['spec']) =>
    store.create(kind, { metadata, spec }, 'user');
  if (hasTopology) add('Topology', { name: 'hosts' }, { levels: [{ nodeLabel: HOSTNAME }] });
  add(
    'ResourceFlavor',
    { name: 'any' },
    hasTopology ? { topologyName: 'hosts', nodeLabels: {} } : {},
  );
  const flavors = [{ name: 'any', resources: [{ name: 'cpu', nominalQuota: 100 }] }];
  add(
    'ClusterQueue',
    { name: 'all' },
    { namespaceSelector: {}, resourceGroups: [{ coveredResources: ['cpu'], flavors }] },
  );
  for (const namespace of [...HONEST, HOSTILE]) {
    add('Namespace', { name: namespace });
    add('LocalQueue', { name: 'main', namespace }, { clusterQueue: 'all' });
  }
}
