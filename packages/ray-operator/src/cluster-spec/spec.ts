// The way into a cluster's spec, whose templates the API server may store unchecked.
import {
  RayLabel,
  type HeadGroupSpec,
  type RayCluster,
  type RayClusterSpec,
  type WorkerGroupSpec,
} from '@headway-k8s/api';
import { schemaErrors, widthErrors, withoutNulls } from '@headway-k8s/core';
import type { Container, FieldError, KubeObject, PodSpec } from '@headway-k8s/core';
import Type, { type TProperties } from 'typebox';

export type EnvVar = NonNullable<Container['env']>[number];
export type GroupSpec = HeadGroupSpec | WorkerGroupSpec;
/** A RayCluster whose spec `readSpec` gave. */
export type CheckedCluster = RayCluster & { readonly spec: RayClusterSpec };

// Only what this operator reads or adds to. The API server judges the rest when it is created.
const some = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties));
const text = Type.String();
const texts = Type.Record(text, text);
const amounts = Type.Record(text, Type.Unknown());
const named = Type.Array(Type.Object({ name: text }));
const sources = Type.Array(some({ prefix: text }));
const metadata = some({ name: text, labels: texts, annotations: texts });
const container = Type.Object({
  name: text,
  ...some({
    command: Type.Array(text),
    args: Type.Array(text),
    env: named,
    envFrom: sources,
    volumeMounts: named,
    ports: Type.Array(Type.Object({ containerPort: Type.Integer(), name: Type.Optional(text) })),
    resources: some({ requests: amounts, limits: amounts }),
  }).properties,
});
const template = Type.Object({
  metadata: Type.Optional(metadata),
  spec: Type.Object({
    containers: Type.Array(container, { minItems: 1 }),
    ...some({ initContainers: Type.Array(container), volumes: named, serviceAccountName: text })
      .properties,
  }),
});
const service = some({ metadata, spec: some({ ports: Type.Array(some({ name: text })) }) });
const shape = Type.Object({
  headGroupSpec: Type.Object({ template, headService: Type.Optional(service) }),
  ...some({
    workerGroupSpecs: Type.Array(Type.Object({ template })),
    autoscalerOptions: some({ env: named, envFrom: sources, volumeMounts: named }),
  }).properties,
});

/** The spec without nulls, or where it is not shaped like one. */
export function readSpec(
  written: RayClusterSpec | undefined,
  path = 'spec',
): { spec: RayClusterSpec; errors?: undefined } | { spec?: undefined; errors: FieldError[] } {
  const tooWide = widthErrors(written, path);
  if (tooWide.length > 0) return { errors: tooWide };
  const spec = withoutNulls(written ?? {}) as RayClusterSpec;
  const errors = schemaErrors(shape, spec).map(({ field, message }) => ({
    field: `${path}.${field}`,
    message,
  }));
  return errors.length > 0 ? { errors } : { spec };
}

export function podSpecOf({ template }: GroupSpec): PodSpec {
  return template.spec ?? { containers: [] };
}

export function rayContainerOf(group: GroupSpec): Container {
  return podSpecOf(group).containers[0] ?? { name: '' };
}

export function variableOf({ env }: Pick<Container, 'env'>, name: string): EnvVar | undefined {
  return env?.find((variable) => variable.name === name);
}

export function isTrue(value: string | undefined): boolean {
  return value?.toLowerCase() === 'true';
}

/** The kind of the object that made this cluster, if one did. */
export function originKindOf({ metadata }: KubeObject): 'RayJob' | 'RayService' | undefined {
  const kind = metadata.labels?.[RayLabel.originKind];
  return kind === 'RayJob' || kind === 'RayService' ? kind : undefined;
}
