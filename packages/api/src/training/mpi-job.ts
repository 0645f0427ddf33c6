// Two projects each have an MPIJob, with one CRD name: Training's is `v1`, and the MPI operator's is
// `v2beta1`. Ours serves both. The API server shows every object in either version, so they are told
// apart by `spec.mpiImplementation`, for which only `v2beta1` has a default.
import type { KubeObject } from '@headway-k8s/core';
import { flag, int32, oneOf, optional, rules, text } from '../schema/fields.js';
import type { ObjectOf } from '../schema/resource.js';
import { cleanPodPolicy, replicaSpecs } from './fields.js';
import { trainingKind } from './kinds.js';

const isV2beta1 = (object: KubeObject): boolean =>
  (object as { spec?: { mpiImplementation?: unknown } }).spec?.mpiImplementation !== undefined;

const KEEPS_ITS_VERSION = rules([
  'has(self.mpiImplementation) == has(oldSelf.mpiImplementation)',
  'an MPIJob cannot change between kubeflow.org/v1 and v2beta1; delete it and create it again',
]);

/** The fields of `v2beta1`. `v1` is the stored version, so it has them too, with no defaults. */
function fieldsOfV2beta1({ isStored }: { readonly isStored: boolean }) {
  const about = (description: string) => (isStored ? 'Only for v2beta1.' : description);
  const usually = (value: unknown) => (isStored ? {} : { default: value });
  return {
    mpiImplementation: optional(
      oneOf(
        about('Sets the form of the hostfile, and the variables that name it.'),
        ['OpenMPI', 'Intel', 'MPICH'],
        usually('OpenMPI'),
      ),
    ),
    launcherCreationPolicy: optional(
      oneOf(
        about('When the launcher is made.'),
        ['AtStartup', 'WaitForWorkersReady'],
        usually('AtStartup'),
      ),
    ),
    runLauncherAsWorker: optional(flag(about('Run ranks in the launcher too.'), usually(false))),
    sshAuthMountPath: optional(text(about('Where the SSH key goes.'), usually('/root/.ssh'))),
  };
}

const mpiReplicaSpecs = replicaSpecs('Launcher and Worker');
const slots = (more = {}) =>
  optional(
    int32('Slots for each worker in the hostfile. The default is 1.', { minimum: 1, ...more }),
  );

export const MPIJobV2 = trainingKind(
  'MPIJob',
  'A launcher that starts MPI processes in worker Pods, over SSH.',
  {
    mpiReplicaSpecs,
    slotsPerWorker: slots({ default: 1 }),
    ...fieldsOfV2beta1({ isStored: false }),
  },
  { version: 'v2beta1', includes: isV2beta1, keywords: KEEPS_ITS_VERSION },
);
export type MPIJobV2 = ObjectOf<typeof MPIJobV2.schema>;

export const MPIJob = trainingKind(
  'MPIJob',
  'A launcher that starts MPI processes in worker Pods, with kubectl exec.',
  {
    mpiReplicaSpecs,
    slotsPerWorker: slots(),
    mainContainer: optional(text("The workers' container in which the processes start.")),
    cleanPodPolicy: cleanPodPolicy('Used when runPolicy has none.'),
    ...fieldsOfV2beta1({ isStored: true }),
  },
  { includes: (object) => !isV2beta1(object), sibling: MPIJobV2, keywords: KEEPS_ITS_VERSION },
);
export type MPIJob = ObjectOf<typeof MPIJob.schema>;
