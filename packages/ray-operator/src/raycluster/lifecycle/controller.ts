import { RayCluster } from '@headway-k8s/api';
import {
  defineController,
  defineValidation,
  describeFieldErrors,
  isDeleting,
  newErrors,
  Pod,
  settled,
  waiting,
  type AdmissionRule,
  type Controller,
  type Decision,
  type View,
  type Wait,
} from '@headway-k8s/core';
import { JOB_CONTROLS_USE, managedElsewhere, rayClusterKind } from '@headway-k8s/jobs';
import { readSpec, type CheckedCluster } from '../../cluster-spec/spec.js';
import { CLUSTER_GAUGES } from '../../common/metrics.js';
import { gangUses } from '../../scheduling/job-gang.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import { authUses, ownSecretName } from '../auxiliary/auth.js';
import { autoscalerUses, ownAccountName } from '../auxiliary/autoscaler.js';
import { storageUses } from '../auxiliary/embedded-storage.js';
import { INGRESS_USE } from '../auxiliary/ingress.js';
import { policyUses } from '../auxiliary/network-policy.js';
import { findHeadService, SERVICE_USE } from '../auxiliary/services.js';
import type { RayClusterContext } from '../pods/plan.js';
import { belongsTo, podsOf, RAY_POD_USES } from '../pods/pod-state.js';
import { refusalOf, terminationWait } from '../pods/waits.js';
import { metadataErrors, specErrors } from '../validation/validate.js';
import { CLEANUP_FINALIZER, decideCleanup, JOB_USE } from './redis-cleanup.js';
import { decideRunning, reconcileAuxiliary } from './running.js';
import { clusterControls } from './stalls.js';
import { ClusterStatusDraft } from './status.js';
import { isSuspending, resume, suspend } from './suspension.js';

function invalidityOf(cluster: RayCluster, settings: ClusterSettings): Wait | undefined {
  const inMetadata = metadataErrors(cluster, settings);
  const errors = [...inMetadata, ...specErrors(cluster, settings)];
  const reason = inMetadata.length > 0 ? 'InvalidRayClusterMetadata' : 'InvalidRayClusterSpec';
  return errors.length > 0
    ? { reason, message: describeFieldErrors(errors), fieldErrors: errors }
    : undefined;
}

function contextOf(
  view: View,
  cluster: CheckedCluster,
  pods: readonly Pod[],
  settings: ClusterSettings,
): RayClusterContext {
  const childNames = {
    secret: ownSecretName(view, cluster, pods, settings),
    account: ownAccountName(view, cluster),
  };
  return { view, settings, cluster: { ...cluster, childNames }, pods };
}

/**
 * Deletion and suspension are handled before validation, so that no invalid edit can keep Pods
 * running.
 */
function decide(stored: RayCluster, view: View, settings: ClusterSettings): Decision<RayCluster> {
  const elsewhere = managedElsewhere(rayClusterKind, stored, { finalizer: CLEANUP_FINALIZER });
  if (elsewhere) return { outcome: elsewhere };
  const labelled = podsOf(view, stored.metadata);
  const pods = labelled.filter((pod) => belongsTo(stored, pod));
  if (isDeleting(stored))
    return CLEANUP_FINALIZER.isOn(stored)
      ? decideCleanup(view, stored, pods, settings)
      : { outcome: terminationWait(view, pods) ?? settled };

  const { spec } = readSpec(stored.spec);
  const cluster = spec && { ...stored, spec };
  const invalid = invalidityOf(stored, settings);
  const context = cluster && !invalid ? contextOf(view, cluster, pods, settings) : undefined;
  const status = new ClusterStatusDraft(stored, view);
  if (spec) status.size(spec);
  status.observe(pods, cluster && findHeadService(view, cluster));
  const stopped = invalid && waiting(invalid.reason, invalid.message, invalid);

  if (isSuspending(stored, status)) {
    const { outcome, writes: removals } = suspend(view, stored, pods, status, settings);
    const writes = [...removals, ...((context && reconcileAuxiliary(context).writes) ?? [])];
    const refusal = refusalOf(view, writes);
    status.fail(refusal ?? invalid, { warn: !refusal });
    return status.decided({ outcome: pods.length > 0 ? outcome : (stopped ?? outcome), writes });
  }
  resume(status);
  if (context)
    return decideRunning(
      context,
      labelled.filter((pod) => !belongsTo(stored, pod)),
      status,
    );
  // An invalid cluster's Pods are left as they are, so reverting the edit loses nothing.
  status.fail(invalid);
  return status.decided({ outcome: stopped ?? settled });
}

export function clusterController(settings: ClusterSettings): Controller {
  return defineController<RayCluster>({
    kind: RayCluster,
    uses: [
      { kind: Pod, verbs: ['create', 'patch', 'delete'] },
      SERVICE_USE,
      JOB_USE,
      INGRESS_USE,
      JOB_CONTROLS_USE,
      ...RAY_POD_USES,
      ...authUses(settings),
      ...autoscalerUses(settings),
      ...gangUses(settings),
      ...storageUses(settings),
      ...policyUses(settings),
    ],
    counters: ['availableWorkerReplicas', 'readyWorkerReplicas', 'lastUpdateTime'],
    gauges: settings.metrics ? CLUSTER_GAUGES : [],
    decide: (cluster, view) => decide(cluster, view, settings),
    job: clusterControls,
  });
}

/** The validation only brings forward what the controller would say. */
export function clusterValidation(settings: ClusterSettings): AdmissionRule {
  const errorsOf = (cluster: RayCluster) => [
    ...metadataErrors(cluster, settings),
    ...specErrors(cluster, settings),
  ];
  return defineValidation<RayCluster>({
    name: 'vraycluster.kb.io',
    kind: RayCluster,
    operations: ['CREATE', 'UPDATE'],
    validate: (cluster, { old }) => newErrors(errorsOf, cluster, old),
  });
}
