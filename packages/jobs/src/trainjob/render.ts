// The JobSet of a TrainJob, before its ML policy wires the nodes together. The queue charges for
// this, so its numbers of Pods are those that Trainer's own operator would run.
import type { MLPolicy, TrainJob, TrainJobSpec } from '@headway-k8s/api';
import { draftOf, widthErrors, withoutNulls } from '@headway-k8s/core';
import type { Container, Draft, FieldError } from '@headway-k8s/core';
import { Shape, shapeErrors } from '../json/shapes.js';
import { ancestorOf, INITIALIZERS, mainContainerOf, NODE, TRAINER } from './names.js';
import { applyPatch, jobPatchesOf, mergeInto, patchesOf, upsert } from './patches.js';
import { POD_SHAPE, RESOURCES_SHAPE } from './runtime-spec.js';
import type { CheckedReplicatedJob, CheckedRuntime, JobSetTemplate } from './runtime-spec.js';

type Trainer = NonNullable<TrainJobSpec['trainer']>;
type Initializer = NonNullable<NonNullable<TrainJobSpec['initializer']>['dataset']>;

const withEnv = Shape.partial({ env: Shape.namedList });
const SPEC_SHAPE = Shape.partial({
  trainer: Shape.partial({ env: Shape.namedList, resourcesPerNode: RESOURCES_SHAPE }),
  initializer: Shape.partial({ dataset: withEnv, model: withEnv }),
});

/** Each Pod patch of a job, with its field and the replicated job that it is for. */
export function podPatchesOf(job: Pick<TrainJob, 'spec'>) {
  return patchesOf(job).flatMap((patch, i) =>
    jobPatchesOf(patch).map(({ name, template }, j) => {
      const field = `spec.runtimePatches[${i}].trainingRuntimeSpec.template.spec.replicatedJobs[${j}]`;
      const pod = template?.spec?.template?.spec ?? {};
      return { name, field, pod, podField: `${field}.template.spec.template.spec` };
    }),
  );
}

/** What is malformed in the parts of a TrainJob that the API server stores unchecked. */
export function trainJobShapeErrors(job: TrainJob): FieldError[] {
  if (!job.spec) return [{ field: 'spec.runtimeRef', message: 'is required' }];
  const tooWide = widthErrors(job.spec, 'spec');
  if (tooWide.length > 0) return tooWide;
  const spec = withoutNulls(job.spec) as TrainJobSpec;
  return [
    ...shapeErrors(SPEC_SHAPE, spec, 'spec'),
    ...podPatchesOf({ spec }).flatMap(({ pod, podField }) => shapeErrors(POD_SHAPE, pod, podField)),
  ];
}

export function containerOf(replicated: Draft<CheckedReplicatedJob>, name: string | undefined) {
  return replicated.template.spec.template.spec.containers.find((one) => one.name === name);
}

function podCountOf(
  replicated: CheckedReplicatedJob,
  policy: MLPolicy | undefined,
  asked?: number,
) {
  const isTrainer = ancestorOf(replicated) === TRAINER;
  const own = isTrainer && policy ? policy.numNodes : replicated.template.spec.parallelism;
  const takesNodes = policy?.mpi ? replicated.name === NODE : isTrainer;
  const nodes = asked !== undefined && policy?.mpi?.runLauncherAsNode ? asked - 1 : asked;
  return Math.max(1, (takesNodes ? nodes : undefined) ?? own ?? 1);
}

function applyTrainer(container: Draft<Container>, trainer: Draft<Trainer>, isTrainer: boolean) {
  const { image, command, args, env, resourcesPerNode: given } = trainer;
  const claims = upsert(container.resources?.claims, given?.claims, 'name');
  mergeInto(container, {
    ...(isTrainer && { image, command, args }),
    env: upsert(container.env, env, 'name'),
    resources: given && { ...given, claims },
  });
}

function applyInitializer(container: Draft<Container>, initializer: Draft<Initializer>): void {
  const { storageUri: value, env = [], secretRef } = initializer;
  const uri = value === undefined ? [] : [{ name: 'STORAGE_URI', value }];
  mergeInto(container, {
    env: upsert(container.env, [...uri, ...env], 'name'),
    envFrom: secretRef && [...(container.envFrom ?? []), { secretRef }],
  });
}

/** Call it only for a job that has no `trainJobShapeErrors`. */
export function renderJobSet(job: TrainJob, runtime: CheckedRuntime): Draft<JobSetTemplate> {
  const spec = withoutNulls(job.spec) as TrainJobSpec;
  const { trainer = {}, initializer } = spec;
  const { mlPolicy } = runtime;
  const jobSet = draftOf(runtime.template);
  for (const patch of patchesOf({ spec })) applyPatch(jobSet, patch);

  for (const replicated of jobSet.spec.replicatedJobs) {
    const count = podCountOf(replicated, mlPolicy, trainer.numNodes);
    Object.assign(replicated.template.spec, { parallelism: count, completions: count });
    if (mainContainerOf(replicated)) replicated.replicas = 1;

    const ancestor = ancestorOf(replicated);
    const isMpiNode = mlPolicy?.mpi?.runLauncherAsNode && replicated.name === NODE;
    const node = (ancestor === TRAINER || isMpiNode) && containerOf(replicated, NODE);
    if (node) applyTrainer(node, draftOf(trainer), ancestor === TRAINER);
    for (const field of ['dataset', 'model'] as const) {
      const container = ancestor === INITIALIZERS[field] && containerOf(replicated, ancestor);
      if (container) applyInitializer(container, draftOf(initializer?.[field] ?? {}));
    }
  }
  return jobSet;
}
