import type * as models from '@kubernetes/client-node';
import { defineKind, type Kind } from './kind.js';
import type { KubeObject, Raw } from './object.js';

export type Stored<Model> = KubeObject & Omit<Raw<Model>, keyof KubeObject>;
type WithSpec<Model extends { spec?: object }> = Stored<Model> & {
  readonly spec: Raw<NonNullable<Model['spec']>>;
};

export function builtIn<T extends KubeObject>(
  group: string,
  kind: string,
  plural: string,
  scope: 'Namespaced' | 'Cluster',
): Kind<T> {
  return defineKind({ group, version: 'v1', kind, plural, namespaced: scope === 'Namespaced' });
}

export type ConfigMap = Stored<models.V1ConfigMap>;
export const ConfigMap = builtIn<ConfigMap>('', 'ConfigMap', 'configmaps', 'Namespaced');

export type Event = Stored<models.CoreV1Event>;
export const Event = builtIn<Event>('', 'Event', 'events', 'Namespaced');

export type LimitRange = Stored<models.V1LimitRange>;
export const LimitRange = builtIn<LimitRange>('', 'LimitRange', 'limitranges', 'Namespaced');

export type Namespace = Stored<models.V1Namespace>;
export const Namespace = builtIn<Namespace>('', 'Namespace', 'namespaces', 'Cluster');

export type Node = Stored<models.V1Node>;
export const Node = builtIn<Node>('', 'Node', 'nodes', 'Cluster');

export type PersistentVolumeClaim = Stored<models.V1PersistentVolumeClaim>;
export const PersistentVolumeClaim = builtIn<PersistentVolumeClaim>(
  '',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
  'Namespaced',
);

export type Pod = WithSpec<models.V1Pod>;
export const Pod = builtIn<Pod>('', 'Pod', 'pods', 'Namespaced');

export type Secret = Stored<models.V1Secret>;
export const Secret = builtIn<Secret>('', 'Secret', 'secrets', 'Namespaced');

export type Service = Stored<models.V1Service>;
export const Service = builtIn<Service>('', 'Service', 'services', 'Namespaced');

export type ServiceAccount = Stored<models.V1ServiceAccount>;
export const ServiceAccount = builtIn<ServiceAccount>(
  '',
  'ServiceAccount',
  'serviceaccounts',
  'Namespaced',
);

export type Job = WithSpec<models.V1Job>;
export const Job = builtIn<Job>('batch', 'Job', 'jobs', 'Namespaced');

export type Lease = Stored<models.V1Lease>;
export const Lease = builtIn<Lease>('coordination.k8s.io', 'Lease', 'leases', 'Namespaced');

export type PriorityClass = Stored<models.V1PriorityClass>;
export const PriorityClass = builtIn<PriorityClass>(
  'scheduling.k8s.io',
  'PriorityClass',
  'priorityclasses',
  'Cluster',
);

export type RuntimeClass = Stored<models.V1RuntimeClass>;
export const RuntimeClass = builtIn<RuntimeClass>(
  'node.k8s.io',
  'RuntimeClass',
  'runtimeclasses',
  'Cluster',
);

export type CustomResourceDefinition = WithSpec<models.V1CustomResourceDefinition>;
export const CustomResourceDefinition = builtIn<CustomResourceDefinition>(
  'apiextensions.k8s.io',
  'CustomResourceDefinition',
  'customresourcedefinitions',
  'Cluster',
);

export type MutatingWebhookConfiguration = Stored<models.V1MutatingWebhookConfiguration>;
export const MutatingWebhookConfiguration = builtIn<MutatingWebhookConfiguration>(
  'admissionregistration.k8s.io',
  'MutatingWebhookConfiguration',
  'mutatingwebhookconfigurations',
  'Cluster',
);

export type ValidatingWebhookConfiguration = Stored<models.V1ValidatingWebhookConfiguration>;
export const ValidatingWebhookConfiguration = builtIn<ValidatingWebhookConfiguration>(
  'admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
  'Cluster',
);

export type Container = Raw<models.V1Container>;
export type ContainerStatus = Raw<models.V1ContainerStatus>;
export type JobSpec = Raw<models.V1JobSpec>;
export type PodSpec = Raw<models.V1PodSpec>;
export type PodTemplateSpec = Raw<models.V1PodTemplateSpec>;
export type Toleration = Raw<models.V1Toleration>;
