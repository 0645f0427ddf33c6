import { RayCluster, RayLabel, RayManager, RayService } from '@headway-k8s/api';
import { trueCondition } from '@headway-k8s/core';
import { defineJobKind } from './job-kind.js';
import { clusterPodSets, rayClusterSelector, scalingBy } from './ray-cluster.js';

const CLUSTER = ['spec', 'rayClusterConfig'];

/** The clusters that a service's status names, the active one first. */
export function clusterNamesOf({ status }: RayService): string[] {
  return [status?.activeServiceStatus, status?.pendingServiceStatus].flatMap(
    (one) => one?.rayClusterName || [],
  );
}

// `Ready` is not asked, as an invalid edit turns it false while the service goes on serving.
const isServing = ({ status }: RayService) => (status?.numServeEndpoints ?? 0) > 0;

const podSets = (service: RayService) =>
  clusterPodSets(service, service.spec?.rayClusterConfig, CLUSTER);

export const rayServiceKind = defineJobKind({
  kind: RayService,
  operator: 'ray',
  managedBy: { path: ['spec', 'managedBy'], usual: RayManager.operator },
  endings: [
    {
      succeeded: false,
      when: [{ condition: 'Ready', status: 'False', reason: 'InitializingTimeout' }],
    },
  ],
  readyWhen: { condition: 'Ready' },
  isRunning: isServing,

  // Kueue sets the cluster's field instead, which KubeRay does not pass on to an existing cluster.
  suspendPath: ['spec', 'suspend'],
  kueueSuspendPath: [...CLUSTER, 'suspend'],

  podSets,
  podSelectors: (service) => clusterNamesOf(service).map(rayClusterSelector),
  podLabels: [RayLabel.cluster],

  children: [
    {
      kind: RayCluster,
      shareOf(service, { metadata }, podSet) {
        const own = podSets(service).find(({ name }) => name === podSet);
        const hasQuota = metadata.name === clusterNamesOf(service)[0];
        return own && hasQuota ? { podSet, count: own.count } : undefined;
      },
    },
  ],
  scaling: scalingBy<RayService>(
    ({ spec }) => spec?.rayClusterConfig,
    (service) => clusterNamesOf(service)[0],
  ),
  // KubeRay names a second cluster before it creates one. Our operator names none for a queued service.
  whyOverQuota: (service) =>
    clusterNamesOf(service).length > 1
      ? 'It has no quota for a second cluster, so it starts again on its new spec.'
      : undefined,
  isActive: (service) =>
    clusterNamesOf(service).length > 0 || !!trueCondition(service.status?.conditions, 'Suspending'),
  restartsAfterEdit: true,
  podsReady: isServing,
});
