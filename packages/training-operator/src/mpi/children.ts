import { TrainingLabel, type MPIJobV2 } from '@headway-k8s/api';
import { controllerOf, hasLabel, isControlledBy, Job, Pod, remove } from '@headway-k8s/core';
import type { Labels, ObjectName, Use, View, Write } from '@headway-k8s/core';
import { mpiLauncherName, trainingJobSelector } from '@headway-k8s/jobs';

export const MPI_CHILD_USES: readonly Use[] = [
  { kind: Pod, watch: hasLabel(TrainingLabel.operator), verbs: ['create', 'delete'] },
  {
    kind: Job,
    // Upstream gives a launcher no other label, and many other Jobs have this one.
    watch: hasLabel('app'),
    project: ['metadata.annotations', 'spec.suspend', 'spec.parallelism', 'status'],
    verbs: ['create', 'delete'],
  },
];

export interface MpiChildren {
  /** By name. */
  readonly workers: ReadonlyMap<string, Pod>;
  readonly launcher: Job | undefined;
  /** The Pods of the launcher, and of any earlier one. */
  readonly launcherPods: readonly Pod[];
}

/** Selects the launcher's Pods and the workers. */
export const mpiSelector = (job: ObjectName): Labels => ({
  ...trainingJobSelector(job),
  [TrainingLabel.operator]: 'mpi-operator',
});

export function mpiChildrenOf(view: View, object: MPIJobV2): MpiChildren {
  const { namespace } = object.metadata;
  const name = mpiLauncherName(object.metadata);
  const pods = view.list(Pod, { namespace, labels: mpiSelector(object.metadata) });
  const workers = pods.filter((pod) => isControlledBy(pod, object));
  const launcher = view.get(Job, { namespace, name });
  return {
    workers: new Map(workers.map((pod) => [pod.metadata.name, pod])),
    launcher: launcher && isControlledBy(launcher, object) ? launcher : undefined,
    launcherPods: pods.filter((pod) => {
      const owner = controllerOf(pod);
      return owner?.kind === Job.kind && owner.name === name;
    }),
  };
}

export const allPodsOf = ({ workers, launcherPods }: MpiChildren): Pod[] => [
  ...launcherPods,
  ...workers.values(),
];

export const removeWorker = (pod: Pod): Write => remove(Pod, pod, { refusedAs: 'FailedDeletePod' });

export const removeLauncher = ({ launcher }: MpiChildren): Write[] =>
  launcher ? [remove(Job, launcher, { propagation: 'Background' })] : [];

export const removeAll = (children: MpiChildren): Write[] => [
  ...removeLauncher(children),
  ...[...children.workers.values()].map(removeWorker),
];
