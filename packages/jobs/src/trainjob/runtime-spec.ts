// A runtime's templates are stored unchecked, and its snapshot is text that a tenant can edit.
import { TrainingRuntime } from '@headway-k8s/api';
import type { JobSetSpec, ReplicatedJob, TrainingRuntimeSpec } from '@headway-k8s/api';
import { schemaErrors, widthErrors, withoutNulls } from '@headway-k8s/core';
import type { FieldError, JobSpec, Labels, PodSpec } from '@headway-k8s/core';
import Type from 'typebox';
import { Shape } from '../json/shapes.js';

/** A replicated job whose template is safe to read. */
export interface CheckedReplicatedJob extends ReplicatedJob {
  readonly template: ReplicatedJob['template'] & {
    readonly spec: JobSpec & { readonly template: { readonly spec: PodSpec } };
  };
}

export interface JobSetTemplate {
  readonly metadata?: { readonly labels?: Labels; readonly annotations?: Labels };
  readonly spec: Omit<JobSetSpec, 'replicatedJobs'> & {
    readonly replicatedJobs: readonly CheckedReplicatedJob[];
  };
}

export interface CheckedRuntime extends TrainingRuntimeSpec {
  readonly template: JobSetTemplate;
}

const { partial, text, textMap, namedList, resources } = Shape;
const count = Type.Integer({ minimum: 0, maximum: 2 ** 31 - 1 });
const objects = Type.Array(partial({}));
const metadata = Type.Optional(partial({ labels: textMap, annotations: textMap }));

export const RESOURCES_SHAPE = partial({ ...resources.properties, claims: namedList });

const container = Type.Object({
  name: text,
  ...partial({
    command: Type.Array(text),
    args: Type.Array(text),
    env: namedList,
    envFrom: objects,
    ports: objects,
    volumeMounts: Type.Array(Type.Object({ name: text, mountPath: text })),
    resources: RESOURCES_SHAPE,
  }).properties,
});

/** The parts of a Pod's spec that rendering reads or adds to. A patch has the same. */
export const POD_SHAPE = partial({
  containers: Type.Array(container),
  initContainers: Type.Array(container),
  volumes: namedList,
  imagePullSecrets: namedList,
  schedulingGates: namedList,
  nodeSelector: textMap,
  tolerations: objects,
});

const pod = Type.Object({
  ...POD_SHAPE.properties,
  containers: Type.Array(container, { minItems: 1 }),
});
const job = Type.Object({
  parallelism: Type.Optional(count),
  template: Type.Object({ metadata, spec: pod }),
});
const replicatedJobs = Type.Array(Type.Object({ template: Type.Object({ metadata, spec: job }) }), {
  minItems: 1,
  maxItems: 100,
});
const TEMPLATES = Type.Object({
  spec: Type.Object({ template: Type.Object({ spec: Type.Object({ replicatedJobs }) }) }),
});

export type ReadRuntime =
  | { readonly runtime: CheckedRuntime; readonly errors?: undefined }
  | { readonly runtime?: undefined; readonly errors: readonly FieldError[] };

/** Checks the `spec` of a runtime, which may be any JSON. */
export function readRuntime(given: unknown): ReadRuntime {
  const tooWide = widthErrors(given, 'spec');
  if (tooWide.length > 0) return { errors: tooWide };
  const spec = withoutNulls(given ?? {});
  for (const schema of [TrainingRuntime.schema, TEMPLATES]) {
    const errors = schemaErrors(schema, { spec });
    if (errors.length > 0) return { errors };
  }
  return { runtime: spec as CheckedRuntime };
}
