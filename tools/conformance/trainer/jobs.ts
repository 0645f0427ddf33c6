// Trainer's samples are runtimes, and a vendor's are jobs. This gives each the half that it lacks.
import { DEFAULT_RUNTIMES } from '@headway-k8s/api';

export const TRAINER_API = 'trainer.kubeflow.org/v1alpha1';

export const isTuning = ({ metadata }) => metadata.name.startsWith('torchtune');

/** As Kubeflow's SDK would write it. */
export function jobFor(runtime) {
  const initializer = { model: { storageUri: 'hf://example/model' } };
  const trainer = {
    command: isTuning(runtime) ? ['tune', 'run'] : ['train'],
    args: ['epochs=1'],
    env: [{ name: 'SEED', value: '7' }],
    numNodes: isTuning(runtime) ? 1 : 3,
    resourcesPerNode: { limits: { cpu: '1', 'nvidia.com/gpu': '2' } },
  };
  const runtimeRef = { name: runtime.metadata.name };
  const spec = { runtimeRef, trainer, ...(isTuning(runtime) && { initializer }) };
  return { apiVersion: TRAINER_API, kind: 'TrainJob', metadata: { name: 'train' }, spec };
}

export const podPatchesOf = ({ spec }) =>
  (spec.runtimePatches ?? [])
    .flatMap(({ trainingRuntimeSpec }) => trainingRuntimeSpec?.template?.spec?.replicatedJobs ?? [])
    .map(({ name, template }) => ({ name, pod: template?.spec?.template?.spec ?? {} }));

/** The default runtime of the name that a job asks for, or else one that has the same parts. */
export function runtimeFor(job) {
  const { name } = job.spec.runtimeRef;
  const hasLauncher = podPatchesOf(job).some((patch) => patch.name === 'launcher');
  const named = (wanted) => DEFAULT_RUNTIMES.find(({ metadata }) => metadata.name === wanted);
  const { spec } =
    named(name) ?? named(hasLauncher ? 'deepspeed-distributed' : 'torch-distributed');
  return { apiVersion: TRAINER_API, kind: 'TrainingRuntime', metadata: { name }, spec };
}

/** What a job's patches name, and its Pods cannot start without. */
export function referencesOf(job) {
  const named = (kind, name) =>
    name ? [[name, { apiVersion: 'v1', kind, metadata: { name } }]] : [];
  const all = podPatchesOf(job).flatMap(({ pod: { serviceAccountName, volumes = [] } }) => [
    ...named('ServiceAccount', serviceAccountName),
    ...volumes.flatMap(({ configMap }) => named('ConfigMap', configMap?.name)),
  ]);
  return [...new Map(all).values()];
}
