// Reading a cluster's spec, whose templates the API server may store unchecked.
import {
  RayLabel,
  type HeadGroupSpec,
  type RayCluster,
  type RayClusterSpec,
  type WorkerGroupSpec,
} from '@headway-k8s/api';
import { widthErrors, withoutNulls } from '@headway-k8s/core';
import type { Container, FieldError, KubeObject, PodSpec } from '@headway-k8s/core';
import { Shape, shapeErrors, type EnvVar } from '@headway-k8s/jobs';
import Type from 'typebox';

export type GroupSpec = HeadGroupSpec | WorkerGroupSpec;
/** The names by which a cluster's Pods refer to its other children. By default, KubeRay's. */
export interface ChildNames {
  readonly secret?: string;
  readonly account?: string;
}
/** A RayCluster whose spec `readSpec` gave. */
export type CheckedCluster = RayCluster & {
  readonly spec: RayClusterSpec;
  readonly childNames?: ChildNames;
};

// Only the parts that this operator reads or adds to. The API server checks the rest in the Pod.
const { partial, text, textMap, namedList } = Shape;
const sources = Type.Array(partial({ prefix: text }));
const metadata = partial({ name: text, labels: textMap, annotations: textMap });
const container = Type.Object({
  name: text,
  ...partial({
    command: Type.Array(text),
    args: Type.Array(text),
    env: namedList,
    envFrom: sources,
    volumeMounts: namedList,
    ports: Type.Array(Type.Object({ containerPort: Type.Integer(), name: Type.Optional(text) })),
    resources: Shape.resources,
  }).properties,
});
const template = Type.Object({
  metadata: Type.Optional(metadata),
  spec: Type.Object({
    containers: Type.Array(container, { minItems: 1 }),
    ...partial({
      initContainers: Type.Array(container),
      volumes: namedList,
      serviceAccountName: text,
    }).properties,
  }),
});
export const serviceShape = partial({
  metadata,
  spec: partial({ ports: Type.Array(partial({ name: text })) }),
});
const shape = Type.Object({
  headGroupSpec: Type.Object({ template, headService: Type.Optional(serviceShape) }),
  ...partial({
    workerGroupSpecs: Type.Array(Type.Object({ template })),
    autoscalerOptions: partial({ env: namedList, envFrom: sources, volumeMounts: namedList }),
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
  const errors = shapeErrors(shape, spec, path);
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
