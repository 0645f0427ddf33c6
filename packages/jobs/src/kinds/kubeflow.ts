import {
  JAXJob,
  MPIJob,
  MXJob,
  PaddleJob,
  PyTorchJob,
  TFJob,
  TRAINING_CONTROLLER,
  TrainingLabel,
  XGBoostJob,
  type ReplicaSpec,
  type TrainingJob,
} from '@headway-k8s/api';
import { errorIf, findCondition, trueCondition, type Kind } from '@headway-k8s/core';
import { defineJobKind, endingsByCondition } from './job-kind.js';
import { valueAt } from './paths.js';

/** `order` is that of the pod sets, which take their flavors in turn. Types may be in any case. */
function kubeflowKind(kind: Kind<TrainingJob>, field: string, order: string[], workers = 1) {
  const rank = (type: string) => order.indexOf(type.toLowerCase()) + 1 || order.length + 1;
  const podSets = (job: TrainingJob) =>
    Object.entries((valueAt(job, ['spec', field]) ?? {}) as Record<string, ReplicaSpec>)
      .sort(([a], [b]) => rank(a) - rank(b) || (a < b ? -1 : 1))
      .map(([name, { replicas }]) => ({
        name,
        path: ['spec', field, name, 'template'],
        count: replicas ?? (name.toLowerCase() === 'worker' ? workers : 1),
      }));

  return defineJobKind({
    kind,
    // The MPIJob of v2beta1 has this group and kind, and another schema and operator.
    onlyThisVersion: true,
    operator: 'training',
    managedBy: { path: ['spec', 'runPolicy', 'managedBy'], usual: TRAINING_CONTROLLER },
    endings: endingsByCondition('Succeeded'),
    isRunning: ({ status }) => !!trueCondition(status?.conditions, 'Running'),
    ttlSecondsAfterFinished: ({ spec }) => spec?.runPolicy?.ttlSecondsAfterFinished,
    suspendPath: ['spec', 'runPolicy', 'suspend'],

    podSets,
    podSelectors: ({ metadata }) => [{ [TrainingLabel.job]: metadata.name }],
    podLabels: [TrainingLabel.job],

    priorityClass: ({ spec }) => spec?.runPolicy?.schedulingPolicy?.priorityClass,
    queueingErrors: (job) =>
      errorIf(
        valueAt(job, ['spec', 'elasticPolicy', 'metrics', 0]),
        'spec.elasticPolicy.metrics',
        'an elastic job is not supported: each change of size would restart it',
      ),

    isActive({ status = {} }) {
      const suspended = findCondition(status.conditions, 'Suspended')?.status;
      const hasPods = Object.values(status.replicaStatuses ?? {}).some(({ active }) => active);
      return hasPods || (suspended ? suspended === 'False' : status.startTime !== undefined);
    },

    // The condition may hold once the master alone runs. A failed Pod that is not replaced is a tolerated one.
    podsReady(job) {
      const started = Object.values(job.status?.replicaStatuses ?? {}).reduce(
        (sum, { active = 0, succeeded = 0, failed = 0 }) => sum + active + succeeded + failed,
        0,
      );
      const wanted = podSets(job).reduce((sum, { count }) => sum + count, 0);
      return !!trueCondition(job.status?.conditions, 'Running') && started >= wanted;
    },
  });
}

export const kubeflowKinds = [
  kubeflowKind(PyTorchJob, 'pytorchReplicaSpecs', ['master', 'worker']),
  kubeflowKind(TFJob, 'tfReplicaSpecs', ['chief', 'master', 'ps', 'worker', 'evaluator']),
  kubeflowKind(MPIJob, 'mpiReplicaSpecs', ['launcher', 'worker'], 0),
  kubeflowKind(XGBoostJob, 'xgbReplicaSpecs', ['master', 'worker']),
  kubeflowKind(JAXJob, 'jaxReplicaSpecs', ['worker']),
  kubeflowKind(PaddleJob, 'paddleReplicaSpecs', ['master', 'worker']),
  kubeflowKind(MXJob, 'mxReplicaSpecs', ['scheduler', 'server', 'worker']),
];
