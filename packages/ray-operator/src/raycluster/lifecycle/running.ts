import type { RayCluster } from '@headway-k8s/api';
import { blocker, controllerOf, progressing, settled, waiting } from '@headway-k8s/core';
import type { Decision, Pod } from '@headway-k8s/core';
import { combineSteps, type Step } from '@headway-k8s/jobs';
import { gangWait, reconcileClusterGang } from '../../scheduling/cluster-gang.js';
import { reconcileAuthSecret } from '../auxiliary/auth.js';
import { reconcileAutoscalerRbac, restartPolicyWarning } from '../auxiliary/autoscaler.js';
import { reconcileStorage } from '../auxiliary/embedded-storage.js';
import { reconcileIngress } from '../auxiliary/ingress.js';
import { reconcileNetworkPolicies } from '../auxiliary/network-policy.js';
import { reconcileHeadSelector, reconcileServices } from '../auxiliary/services.js';
import { headsOf } from '../pods/head.js';
import type { RayClusterContext } from '../pods/plan.js';
import { isHead, isReadyNow } from '../pods/pod-state.js';
import { reconcilePods } from '../pods/reconcile.js';
import { asWait, isRoutine, podWait, refusalOf } from '../pods/waits.js';
import { reconcileFinalizer } from './redis-cleanup.js';
import type { ClusterStatusDraft } from './status.js';

/**
 * Reconciles a valid cluster's children other than Pods, which it has even while it is suspended.
 */
export function reconcileAuxiliary({ view, cluster, settings }: RayClusterContext): Step {
  return combineSteps([
    reconcileFinalizer(cluster, settings),
    reconcileAutoscalerRbac(view, cluster),
    reconcileAuthSecret(view, cluster),
    reconcileServices(view, cluster, settings),
    reconcileStorage(view, cluster),
    reconcileNetworkPolicies(view, cluster, settings),
    { writes: reconcileIngress(view, cluster) },
  ]);
}

/**
 * Blocks new Pods while an earlier cluster's head exists. The head Service selects by name, so
 * workers would join it.
 */
function foreignHead(others: readonly Pod[]): Step {
  const head = others.find(isHead);
  if (!head) return {};
  const message = `Pod ${head.metadata.name} is labelled as this cluster's head, but belongs to another ${controllerOf(head)?.kind ?? ''}.`;
  return { held: waiting('NameTaken', message, { blockers: [blocker(head)] }) };
}

/**
 * Decides for a cluster that is valid and not suspended. `others` are Pods with its labels and
 * another owner.
 */
export function decideRunning(
  context: RayClusterContext,
  others: readonly Pod[],
  status: ClusterStatusDraft,
): Decision<RayCluster> {
  const { view, cluster, settings, pods } = context;
  const selector = reconcileHeadSelector(view, cluster, headsOf(pods, cluster)[0]);
  const auxiliary = combineSteps([
    selector,
    reconcileAuxiliary(context),
    foreignHead(others),
    reconcileClusterGang(view, cluster, settings),
  ]);
  const podChanges = reconcilePods(context, auxiliary.held !== undefined);
  const writes = [...auxiliary.writes, ...podChanges.writes];

  const refusal = refusalOf(view, podChanges.writes) ?? refusalOf(view, auxiliary.writes);
  const failure = asWait(auxiliary.held) ?? asWait(podChanges.failure);
  // The runtime has an Event of its own for a refusal.
  status.fail(refusal ?? failure, { warn: !refusal });
  const gang = gangWait(view, cluster, pods, settings);
  const trouble = asWait(selector.wait ?? gang ?? podWait(view, cluster, pods));
  const severe = trouble && !isRoutine(trouble) ? trouble : undefined;
  // Earlier failed starts do not explain why the replacements cannot start.
  const wait =
    failure?.reason === 'PodsKeepFailing' && severe?.reason !== 'PodFailed'
      ? (severe ?? failure)
      : (failure ?? trouble);

  const isNewSpec = cluster.status?.observedGeneration !== cluster.metadata.generation;
  const warning = isNewSpec && restartPolicyWarning(cluster);
  if (warning) status.event('Warning', 'WorkerRestartPolicy', warning);

  const isReady = isReadyNow(cluster, pods);
  if (isReady) status.enter('ready');
  if (isReady || status.was('RayClusterProvisioned'))
    status.set(
      'RayClusterProvisioned',
      true,
      'AllPodRunningAndReadyFirstTime',
      'All Pods have been ready.',
    );
  else
    status.set(
      'RayClusterProvisioned',
      false,
      'RayClusterPodsProvisioning',
      severe?.message ?? 'Not all Pods are ready yet.',
    );

  const outcome = wait
    ? waiting(wait.reason, wait.message, wait)
    : (auxiliary.notice ?? (isReady ? settled : progressing));
  // The first status is not written until there are Pods, as the next pass would write it again.
  const isPreparing = !cluster.status?.conditions && !refusal && !failure && pods.length === 0;
  return isPreparing ? { outcome, writes } : status.decided({ outcome, writes });
}
