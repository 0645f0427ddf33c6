import {
  JAXJob,
  MPI_CONTROLLER,
  MPIJob,
  MPIJobV2,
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
import {
  findCondition,
  Job,
  ownAnnotation,
  trueCondition,
  type Kind,
  type Labels,
  type ObjectName,
} from '@headway-k8s/core';
import Type from 'typebox';
import { defineJobKind, endingsByCondition, type JobKind } from './job-kind.js';
import { valueAt } from '../json/paths.js';

/** The annotation in which the training operator remembers Pods that are gone. */
export const TRAINING_RECORD = 'training.headway.dev/record';

const RestartCounts = Type.Object({ failures: Type.Integer(), restarts: Type.Integer() });

/** The Pods that were replaced and the containers that restarted, as `backoffLimit` counts them. */
function restartsOf(job: TrainingJob): number | undefined {
  const counts = ownAnnotation(job, TRAINING_RECORD, RestartCounts);
  return counts && counts.failures + counts.restarts;
}

export interface KubeflowKind extends JobKind {
  /** The field of the spec that holds the replicas. */
  readonly replicasField: string;
  /** The order of the pod sets, which take their flavors in turn. Other types follow by name. */
  readonly replicaTypes: readonly string[];
  defaultReplicas(type: string): number;
}

/** Selects a training job's Pods and Services. */
export const trainingJobSelector = ({ name }: ObjectName): Labels => ({
  [TrainingLabel.job]: name,
});

/** What the init container that holds a PyTorch worker back until its master resolves asks for. */
export const PYTORCH_INIT_REQUESTS = { cpu: '50m', memory: '10Mi' };
/** What the init container that gives an MPI launcher its kubectl asks for. */
export const KUBECTL_DELIVERY_REQUESTS = {
  cpu: '100m',
  memory: '512Mi',
  'ephemeral-storage': '5Gi',
};

interface KindOptions {
  readonly defaultWorkers?: number;
  /** The requests of the init container that a type's Pods are given. Types are in lower case. */
  readonly initRequests?: (type: string, allTypes: readonly string[]) => Labels | undefined;
}

function kubeflowKind(
  kind: Kind<TrainingJob>,
  replicasField: string,
  replicaTypes: readonly string[],
  { defaultWorkers = 1, initRequests }: KindOptions = {},
): KubeflowKind {
  // A manifest may write a type in any case.
  const order = replicaTypes.map((type) => type.toLowerCase());
  const rank = (type: string) => order.indexOf(type.toLowerCase()) + 1 || order.length + 1;
  const defaultReplicas = (type: string) => (type.toLowerCase() === 'worker' ? defaultWorkers : 1);
  const podSets = (job: TrainingJob) => {
    const specs = (valueAt(job, ['spec', replicasField]) ?? {}) as Record<string, ReplicaSpec>;
    const types = Object.keys(specs).map((type) => type.toLowerCase());
    return Object.entries(specs)
      .sort(([a], [b]) => rank(a) - rank(b) || (a < b ? -1 : 1))
      .map(([name, { replicas }]) => ({
        name,
        path: ['spec', replicasField, name, 'template'],
        count: replicas ?? defaultReplicas(name),
        ranks: {
          label: TrainingLabel.index,
          first: Number(
            name === 'Worker' && valueAt(job, ['spec', 'runLauncherAsWorker']) === true,
          ),
        },
        ...(initRequests && { added: { initRequests: initRequests(name.toLowerCase(), types) } }),
      }));
  };

  const jobKind = defineJobKind<TrainingJob>({
    kind,
    operator: 'training',
    managedBy: { path: ['spec', 'runPolicy', 'managedBy'], usual: TRAINING_CONTROLLER },
    endings: endingsByCondition('Succeeded'),
    isRunning: ({ status }) => !!trueCondition(status?.conditions, 'Running'),
    restarts: restartsOf,
    ttlSecondsAfterFinished: ({ spec }) => spec?.runPolicy?.ttlSecondsAfterFinished,
    suspendPath: ['spec', 'runPolicy', 'suspend'],

    podSets,
    podSelectors: ({ metadata }) => [trainingJobSelector(metadata)],
    podLabels: [TrainingLabel.job],

    priorityClass: ({ spec }) => spec?.runPolicy?.schedulingPolicy?.priorityClass,
    ...(kind.kind === PyTorchJob.kind && {
      scaling: { isAutomatic: (job) => !!valueAt(job, ['spec', 'elasticPolicy', 'metrics', 0]) },
    }),

    isActive({ status = {} }) {
      const suspended = findCondition(status.conditions, 'Suspended')?.status;
      const hasPods = Object.values(status.replicaStatuses ?? {}).some(({ active }) => active);
      return hasPods || (suspended ? suspended === 'False' : status.startTime !== undefined);
    },

    // The Running condition may hold once the master alone runs, so the Pods are counted too. A
    // failed Pod that is not replaced is a tolerated one, and counts.
    podsReady(job) {
      const started = Object.values(job.status?.replicaStatuses ?? {}).reduce(
        (sum, { active = 0, succeeded = 0, failed = 0 }) => sum + active + succeeded + failed,
        0,
      );
      const wanted = podSets(job).reduce((sum, { count }) => sum + count, 0);
      return !!trueCondition(job.status?.conditions, 'Running') && started >= wanted;
    },
  });
  return { ...jobKind, replicasField, replicaTypes, defaultReplicas };
}

export const mpiLauncherName = ({ name }: ObjectName): string => `${name}-launcher`;

const mpiJobV2Kind: KubeflowKind = {
  ...kubeflowKind(MPIJobV2, 'mpiReplicaSpecs', ['Launcher', 'Worker'], { defaultWorkers: 0 }),
  managedBy: { path: ['spec', 'runPolicy', 'managedBy'], usual: MPI_CONTROLLER },
  // Its TTL deletes only its launcher.
  ttlSecondsAfterFinished: undefined,
  jobOf: ({ metadata }) => ({ name: metadata.labels?.[TrainingLabel.job] }),
  children: [
    {
      kind: Job,
      isMadeBy: (job, child) => child.metadata.name === mpiLauncherName(job.metadata),
      shareOf: () => ({ podSet: 'Launcher', count: 1 }),
    },
  ],
};

export const kubeflowKinds = [
  kubeflowKind(PyTorchJob, 'pytorchReplicaSpecs', ['Master', 'Worker'], {
    initRequests: (type, all) =>
      type === 'worker' && all.includes('master') ? PYTORCH_INIT_REQUESTS : undefined,
  }),
  kubeflowKind(TFJob, 'tfReplicaSpecs', ['Chief', 'Master', 'PS', 'Worker', 'Evaluator']),
  kubeflowKind(MPIJob, 'mpiReplicaSpecs', ['Launcher', 'Worker'], {
    defaultWorkers: 0,
    initRequests: (type) => (type === 'launcher' ? KUBECTL_DELIVERY_REQUESTS : undefined),
  }),
  mpiJobV2Kind,
  kubeflowKind(XGBoostJob, 'xgbReplicaSpecs', ['Master', 'Worker']),
  kubeflowKind(JAXJob, 'jaxReplicaSpecs', ['Worker']),
  kubeflowKind(PaddleJob, 'paddleReplicaSpecs', ['Master', 'Worker']),
  kubeflowKind(MXJob, 'mxReplicaSpecs', ['Scheduler', 'Server', 'Worker']),
];
