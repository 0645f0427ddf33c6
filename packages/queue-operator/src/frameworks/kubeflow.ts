import {
  JAXJob,
  MPIJob,
  MXJob,
  PaddleJob,
  PyTorchJob,
  TFJob,
  XGBoostJob,
  type ReplicaSpec,
  type TrainingJob,
} from '@headway-k8s/api';
import { errorIf, findCondition, trueCondition, type Kind } from '@headway-k8s/core';
import { defineAdapter, endingIn } from '../jobs/adapter.js';
import { valueAt } from '../jobs/paths.js';

/** `order` is that of the pod sets, which take their flavors in turn. Types may be in any case. */
function kubeflowAdapter(kind: Kind<TrainingJob>, field: string, order: string[], workers = 1) {
  const rank = (type: string) => order.indexOf(type.toLowerCase()) + 1 || order.length + 1;
  const podSets = (job: TrainingJob) =>
    Object.entries((valueAt(job, ['spec', field]) ?? {}) as Record<string, ReplicaSpec>)
      .sort(([a], [b]) => rank(a) - rank(b) || (a < b ? -1 : 1))
      .map(([name, { replicas }]) => ({
        name,
        path: ['spec', field, name, 'template'],
        count: replicas ?? (name.toLowerCase() === 'worker' ? workers : 1),
      }));

  return defineAdapter({
    kind,
    suspendPath: ['spec', 'runPolicy', 'suspend'],
    managedByPath: ['spec', 'runPolicy', 'managedBy'],
    podSets,
    priorityClass: ({ spec }) => spec?.runPolicy?.schedulingPolicy?.priorityClass,
    errors: (job) =>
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

    explainsItsPods: true,

    // Running alone may mean only that the master runs. A failure that stays is one that is tolerated.
    podsReady(job) {
      const started = Object.values(job.status?.replicaStatuses ?? {}).reduce(
        (sum, { active = 0, succeeded = 0, failed = 0 }) => sum + active + succeeded + failed,
        0,
      );
      const wanted = podSets(job).reduce((sum, { count }) => sum + count, 0);
      return !!trueCondition(job.status?.conditions, 'Running') && started >= wanted;
    },

    ending: ({ status }) => endingIn(status?.conditions, 'Succeeded'),
  });
}

export const kubeflowAdapters = [
  kubeflowAdapter(PyTorchJob, 'pytorchReplicaSpecs', ['master', 'worker']),
  kubeflowAdapter(TFJob, 'tfReplicaSpecs', ['chief', 'master', 'ps', 'worker', 'evaluator']),
  kubeflowAdapter(MPIJob, 'mpiReplicaSpecs', ['launcher', 'worker'], 0),
  kubeflowAdapter(XGBoostJob, 'xgbReplicaSpecs', ['master', 'worker']),
  kubeflowAdapter(JAXJob, 'jaxReplicaSpecs', ['worker']),
  kubeflowAdapter(PaddleJob, 'paddleReplicaSpecs', ['master', 'worker']),
  kubeflowAdapter(MXJob, 'mxReplicaSpecs', ['scheduler', 'server', 'worker']),
];
