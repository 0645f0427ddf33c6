// The kinds that the model serves, and the defaults that the API server gives them.
import { isMap, type Stored } from './objects.js';

export interface Schema {
  readonly type?: string;
  readonly enum?: readonly unknown[];
  readonly default?: unknown;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly required?: readonly string[];
  readonly items?: Schema;
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
}

export interface Resource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly hasStatus: boolean;
  /** Set for a custom resource. */
  readonly schema?: Schema;
}

// prettier-ignore
const BUILT_IN: Readonly<Record<string, readonly string[]>> = {
  v1: ['ConfigMap', 'Event', 'LimitRange', 'Namespace', 'Node', 'PersistentVolumeClaim', 'Pod', 'PodTemplate', 'Secret', 'Service', 'ServiceAccount'],
  'admissionregistration.k8s.io/v1': ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'apps/v1': ['Deployment', 'StatefulSet'],
  'autoscaling/v2': ['HorizontalPodAutoscaler'],
  'batch/v1': ['Job'],
  'coordination.k8s.io/v1': ['Lease'],
  'networking.k8s.io/v1': ['Ingress', 'NetworkPolicy'],
  'node.k8s.io/v1': ['RuntimeClass'],
  'rbac.authorization.k8s.io/v1': ['Role', 'RoleBinding'],
  'resource.k8s.io/v1': ['DeviceClass', 'ResourceClaimTemplate'],
  'scheduling.k8s.io/v1': ['PriorityClass'],
};

export const builtInResources = (): Resource[] =>
  Object.entries(BUILT_IN).flatMap(([apiVersion, kinds]) =>
    kinds.map((kind) => ({
      apiVersion,
      kind,
      plural: `${kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`,
      hasStatus: kind === 'Pod' || kind === 'Job',
    })),
  );

interface CrdSpec {
  readonly group: string;
  readonly names: { readonly kind: string; readonly plural: string };
  readonly versions: readonly {
    readonly name: string;
    readonly storage: boolean;
    readonly deprecated?: boolean;
    readonly subresources?: { readonly status?: object };
    readonly schema: { readonly openAPIV3Schema: Schema };
  }[];
}

/** The stored version comes first. A deprecated one would need converting, and is not served. */
export function resourcesOf(crd: { readonly spec?: unknown }): Resource[] {
  const { group, names, versions } = crd.spec as CrdSpec;
  return versions
    .filter(({ storage, deprecated }) => storage || !deprecated)
    .sort((a, b) => Number(b.storage) - Number(a.storage))
    .map(({ name, subresources, schema }) => ({
      apiVersion: `${group}/${name}`,
      kind: names.kind,
      plural: names.plural,
      hasStatus: subresources?.status !== undefined,
      schema: schema.openAPIV3Schema,
    }));
}

export const kindDefinedBy = (crd: { readonly spec?: unknown }) => (crd.spec as CrdSpec).names.kind;

function fillFrom(schema: Schema, value: unknown): void {
  const { items, properties = {}, additionalProperties: others } = schema;
  if (Array.isArray(value) && items) for (const item of value) fillFrom(items, item);
  if (!isMap(value)) return;
  for (const [name, { default: usual }] of Object.entries(properties))
    if (usual !== undefined) value[name] ??= structuredClone(usual);
  for (const [name, part] of Object.entries(value)) {
    const inner = properties[name] ?? others;
    if (typeof inner === 'object') fillFrom(inner, part);
  }
}

function fillJob({ metadata, spec = {} }: Stored): void {
  if (spec.parallelism === undefined) spec.completions ??= 1;
  spec.parallelism ??= 1;
  spec.backoffLimit ??= 6;
  spec.suspend ??= false;
  spec['completionMode'] ??= 'NonIndexed';
  spec['selector'] ??= { matchLabels: { 'batch.kubernetes.io/controller-uid': metadata.uid } };
  const ofTemplate = ((spec.template ??= { spec: {} }).metadata ??= {});
  ofTemplate.labels = {
    ...ofTemplate.labels,
    'batch.kubernetes.io/controller-uid': metadata.uid,
    'batch.kubernetes.io/job-name': metadata.name,
    'controller-uid': metadata.uid,
    'job-name': metadata.name,
  };
  metadata.labels ??= ofTemplate.labels;
}

/**
 * Edits `object`. A field that the schema lacks is kept, as if the CRD were newer than the
 * operator.
 */
export function fillDefaults({ kind, schema }: Resource, object: Stored, isNew: boolean): void {
  if (schema) fillFrom(schema, object);
  if (!isNew) return;
  const { spec = {} } = object;
  if (kind === 'Job') {
    fillJob(object);
    object.status = {};
  } else if (kind === 'Pod') {
    spec['restartPolicy'] ??= 'Always';
    spec.terminationGracePeriodSeconds ??= 30;
    object.status = { phase: 'Pending' };
  } else if (kind === 'Service') {
    spec['type'] ??= 'ClusterIP';
    spec['clusterIP'] ??= '192.0.2.1';
    for (const port of (spec['ports'] ?? []) as { port: number; targetPort?: unknown }[])
      port.targetPort ??= port.port;
  }
}
