// Templates are stored as given, but for the defaults that Kueue's Workload CRD gives a container.
// Kueue compares a job's containers with its Workload's, and if they differ replaces it for ever.
import type { PodTemplateSpec } from '@headway-k8s/core';
import { embedded } from './fields.js';

/** A schema with no type, so that the API server still stores whatever it is given here. */
const untyped = (more: object) => ({
  description: 'As in Kubernetes.',
  'x-kubernetes-preserve-unknown-fields': true,
  ...more,
});
const objectWith = (properties: object) => untyped({ properties });
const listWith = (properties: object) => untyped({ items: objectWith(properties) });
const withDefault = (value: unknown) => untyped({ default: value });

const probe = objectWith({ grpc: objectWith({ service: withDefault('') }) });
const containers = listWith({
  ports: listWith({ protocol: withDefault('TCP') }),
  env: listWith({
    valueFrom: objectWith({ fileKeyRef: objectWith({ optional: withDefault(false) }) }),
  }),
  livenessProbe: probe,
  readinessProbe: probe,
  startupProbe: probe,
});
const pod = { spec: objectWith({ containers, initContainers: containers }) };

export const podTemplate = (description: string) =>
  embedded<PodTemplateSpec>('V1PodTemplateSpec', description, { properties: pod });

export const jobTemplate = <T>(description: string) =>
  embedded<T>('V1JobTemplateSpec', description, {
    properties: { spec: objectWith({ template: objectWith(pod) }) },
  });
