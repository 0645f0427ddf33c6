// Templates are stored as given, but for the defaults that Kueue's Workload CRD gives a container.
// Kueue compares a job's containers with its Workload's, and if they differ replaces it for ever.
import type { PodTemplateSpec } from '@headway-k8s/core';
import { embedded } from './fields.js';

/** With no type, so that the API server still stores whatever it is given here. */
const anything = (more: object) => ({
  description: 'As in Kubernetes.',
  'x-kubernetes-preserve-unknown-fields': true,
  ...more,
});
const holding = (properties: object) => anything({ properties });
const listing = (properties: object) => anything({ items: holding(properties) });
const usually = (value: unknown) => anything({ default: value });

const probe = holding({ grpc: holding({ service: usually('') }) });
const containers = listing({
  ports: listing({ protocol: usually('TCP') }),
  env: listing({ valueFrom: holding({ fileKeyRef: holding({ optional: usually(false) }) }) }),
  livenessProbe: probe,
  readinessProbe: probe,
  startupProbe: probe,
});
const pod = { spec: holding({ containers, initContainers: containers }) };

export const podTemplate = (description: string) =>
  embedded<PodTemplateSpec>('V1PodTemplateSpec', description, { properties: pod });

export const jobTemplate = <T>(description: string) =>
  embedded<T>('V1JobTemplateSpec', description, {
    properties: { spec: holding({ template: holding(pod) }) },
  });
