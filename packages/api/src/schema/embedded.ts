// Kubernetes' own types inside our kinds. The CRDs store them unchecked, so that a field which is
// newer than Headway survives, and the webhooks and `headway check` look for misspelt ones.
import type { EmbeddedType } from '@headway-k8s/core';

/**
 * Pod types are read from the batch/v1 OpenAPI document, which is a quarter the size of core/v1's.
 */
const WITH_PODS = { apiVersion: 'batch/v1', goPackage: 'core.v1' };
const CORE = { apiVersion: 'v1', goPackage: 'core.v1' };
const NETWORKING = { apiVersion: 'networking.k8s.io/v1', goPackage: 'networking.v1' };

/** By the name of the client library's model: whose OpenAPI document has it, and under which package. */
const BUILT_IN_TYPES = {
  V1PodTemplateSpec: WITH_PODS,
  V1EnvVar: WITH_PODS,
  V1EnvVarSource: WITH_PODS,
  V1EnvFromSource: WITH_PODS,
  V1ResourceRequirements: WITH_PODS,
  V1SecurityContext: WITH_PODS,
  V1PodSecurityContext: WITH_PODS,
  V1Affinity: WITH_PODS,
  V1Volume: WITH_PODS,
  V1Toleration: WITH_PODS,
  V1VolumeMount: WITH_PODS,
  V1JobTemplateSpec: { apiVersion: 'batch/v1', goPackage: 'batch.v1' },
  V1PersistentVolumeClaim: CORE,
  V1Service: CORE,
  V1NetworkPolicyIngressRule: NETWORKING,
  V1NetworkPolicyEgressRule: NETWORKING,
  V2MetricSpec: { apiVersion: 'autoscaling/v2', goPackage: 'autoscaling.v2' },
};

export type BuiltInType = keyof typeof BUILT_IN_TYPES;

/** The keyword that names the type in a schema. No CRD has it. */
export const EMBEDS = 'x-headway-embeds';

interface SchemaNode {
  readonly [EMBEDS]?: BuiltInType;
  readonly properties?: Readonly<Record<string, SchemaNode>>;
  readonly additionalProperties?: SchemaNode;
  readonly items?: SchemaNode;
}

export function embeddedTypesIn(schema: object, path: readonly string[] = []): EmbeddedType[] {
  const {
    [EMBEDS]: type,
    properties = {},
    additionalProperties: values,
    items,
  } = schema as SchemaNode;
  if (type) {
    const { apiVersion, goPackage } = BUILT_IN_TYPES[type];
    return [{ path, apiVersion, name: `io.k8s.api.${goPackage}.${type.replace(/^V\d+/, '')}` }];
  }
  if (items) return embeddedTypesIn(items, path);
  return Object.entries(values ? { '*': values } : properties).flatMap(([step, inner]) =>
    embeddedTypesIn(inner, [...path, step]),
  );
}
