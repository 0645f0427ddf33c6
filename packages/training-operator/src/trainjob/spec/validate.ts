import { describeFieldErrors, errorIf, isDns1035Label, type FieldError } from '@headway-k8s/core';
import { ancestorOf, INITIALIZERS, NODE, podPatchesOf, sizeLimitErrors } from '@headway-k8s/jobs';
import type { RenderedTrainJob } from '@headway-k8s/jobs';
import { policyContextOf, policyOf } from '../policies/all.js';
import { jobNamed, podCountOf, trainerAmong, type PolicyContext } from '../policies/policy.js';
import { runtimeErrors } from './validate-runtime.js';

export const VOLCANO_QUEUE = 'scheduling.volcano.sh/queue-name';

/** The field of each error that is the runtime's, and so can be mended outside the job. */
export const RUNTIME_FIELD = 'spec.runtimeRef';

function nameErrors({ name, jobSet }: PolicyContext): FieldError[] {
  const tooLong = jobSet.spec.replicatedJobs
    .map(({ name: part, replicas = 1, template: { spec } }) =>
      [name, part, Math.max(replicas - 1, 0), (spec.completions ?? 1) - 1, 'xxxxx'].join('-'),
    )
    .find((pod) => !isDns1035Label(pod));
  return errorIf(
    tooLong,
    'metadata.name',
    `gives Pod names such as ${tooLong ?? ''}, which must be at most 63 lower-case letters, digits and dashes, and start with a letter`,
  );
}

function trainerErrors({ spec: { trainer = {} }, runtime }: PolicyContext): FieldError[] {
  const { numNodes = 1, numProcPerNode, env = [] } = trainer;
  const policy = policyOf(runtime);
  return [
    ...errorIf(
      Object.values(trainer).some((value) => !['{}', '[]'].includes(JSON.stringify(value))) &&
        policy?.field !== 'mpi' &&
        !trainerAmong(runtime.template.spec.replicatedJobs),
      'spec.trainer',
      'would do nothing, as no replicated job of the runtime is labelled as the trainer',
    ),
    ...errorIf(numNodes < 1, 'spec.trainer.numNodes', 'must be at least 1'),
    ...errorIf((numProcPerNode ?? 1) < 1, 'spec.trainer.numProcPerNode', 'must be at least 1'),
    ...errorIf(
      (numProcPerNode ?? 1) > 1 && !policy?.takesNumProcPerNode,
      'spec.trainer.numProcPerNode',
      'needs a runtime with the torch, mpi or flux policy',
    ),
    ...env.flatMap(({ name }, index) =>
      errorIf(
        policy?.reserved?.includes(name),
        `spec.trainer.env[${index}]`,
        `${name} is set by the runtime's ${policy?.field ?? ''} policy`,
      ),
    ),
  ];
}

function initializerErrors({ spec, jobSet }: PolicyContext): FieldError[] {
  return (['dataset', 'model'] as const).flatMap((field) => {
    const name = INITIALIZERS[field];
    const replicated = jobSet.spec.replicatedJobs.find((one) => ancestorOf(one) === name);
    const containers = replicated?.template.spec.template.spec.containers;
    const mounts = containers?.find((one) => one.name === name)?.volumeMounts;
    return errorIf(
      spec.initializer?.[field] && !mounts?.some((mount) => mount.name === 'initializer'),
      `spec.initializer.${field}`,
      replicated
        ? `needs the runtime's container ${name} to mount the volume initializer`
        : `needs a runtime that has a ${name}`,
    );
  });
}

const HAVE_OWN_ENV: readonly string[] = [NODE, ...Object.values(INITIALIZERS)];

function patchErrors({ spec, runtime }: PolicyContext): FieldError[] {
  return podPatchesOf({ spec }).flatMap(({ name, field, pod, podField }) => {
    const own = jobNamed(runtime.template.spec.replicatedJobs, name)?.template.spec.template.spec;
    if (!own)
      return [{ field: `${field}.name`, message: `the runtime has no replicated job ${name}` }];
    return (['containers', 'initContainers'] as const).flatMap((list) =>
      (pod[list] ?? []).flatMap((container, index) => [
        ...errorIf(
          !own[list]?.some((one) => one.name === container.name),
          `${podField}.${list}[${index}].name`,
          `the runtime's ${name} has no ${container.name} among its ${list}`,
        ),
        ...errorIf(
          list === 'containers' && container.env?.length && HAVE_OWN_ENV.includes(container.name),
          `${podField}.${list}[${index}].env`,
          'belongs in spec.trainer or spec.initializer',
        ),
      ]),
    );
  });
}

/** Everything that is wrong with a TrainJob, or with the runtime that it names. */
export function trainJobErrors(job: RenderedTrainJob): readonly FieldError[] {
  const context = policyContextOf(job);
  if (!context) return job.renderErrors ?? [];
  const { runtime, jobSet } = context;
  const ofRuntime = runtimeErrors(runtime);
  if (ofRuntime.length > 0) {
    const message = `the runtime is invalid: ${describeFieldErrors(ofRuntime)}`;
    return [{ field: RUNTIME_FIELD, message }];
  }
  const pods = jobSet.spec.replicatedJobs.map((replicated) => ({
    count: podCountOf(replicated),
    content: () => replicated.template.spec.template,
  }));
  return [
    ...nameErrors(context),
    ...sizeLimitErrors('spec.trainer.numNodes', 'Pods', pods),
    ...trainerErrors(context),
    ...initializerErrors(context),
    ...patchErrors(context),
    ...errorIf(
      runtime.podGroupPolicy?.volcano && jobSet.metadata?.annotations?.[VOLCANO_QUEUE] === '',
      'spec.runtimePatches',
      `the annotation ${VOLCANO_QUEUE} must not be empty`,
    ),
    ...(policyOf(runtime)?.errors?.(context) ?? []),
  ];
}
