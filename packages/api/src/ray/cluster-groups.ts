import type { Manifest, Service } from '@headway-k8s/core';
import {
  embedded,
  flag,
  int32,
  keyedList,
  listOf,
  mapOf,
  object,
  oneOf,
  opaque,
  optional,
  text,
} from '../schema/fields.js';
import { podTemplate } from '../schema/templates.js';

const groupFields = {
  template: podTemplate("The group's Pods. Ray runs in the first container."),
  rayStartParams: optional(
    mapOf('Flags of `ray start`, without the dashes.', text('Its value, as shell text.')),
  ),
  resources: optional(
    mapOf(
      "What Ray may schedule on each node, whatever the container's resources are.",
      text('A quantity.'),
    ),
  ),
  labels: optional(mapOf("Labels of the group's Ray nodes, and of its Pods.", text('A value.'))),
};

const ingressOptions = object('The rule of the Ingress.', {
  host: optional(text('The host name to answer for. By default, any.')),
  path: optional(text('The path to answer at. By default, /.')),
  pathType: optional(
    oneOf('How the path is matched. By default, Prefix.', [
      'Exact',
      'Prefix',
      'ImplementationSpecific',
    ]),
  ),
  tls: optional(
    listOf(
      'Certificates to serve.',
      object('One certificate.', {
        hosts: optional(listOf('The names that it covers.', text('A host name.'))),
        secretName: optional(text('The Secret that holds it.')),
      }),
    ),
  ),
});

export const headGroupSpec = object('The head node.', {
  ...groupFields,
  serviceType: optional(text('The type of the head Service.')),
  headService: optional(
    embedded<Partial<Manifest<Service>>>('V1Service', 'A template for the head Service.'),
  ),
  enableIngress: optional(flag('Make an Ingress to the dashboard.')),
  ingressOptions: optional(ingressOptions),
});

export const workerGroupSpec = object('Workers that are alike.', {
  groupName: text('Unique in the cluster.'),
  ...groupFields,
  replicas: optional(int32('How many replicas to run, within the bounds.', { default: 0 })),
  minReplicas: int32('The fewest replicas.', { default: 0 }),
  maxReplicas: int32('The most replicas.', { default: 2 ** 31 - 1 }),
  numOfHosts: optional(int32('Pods in one replica, which come and go together.', { default: 1 })),
  scaleStrategy: optional(
    object('Which Pods go when the group shrinks, and whether it may grow.', {
      workersToDelete: optional(listOf('Pods of this group to delete.', text("A Pod's name."))),
      scaleGate: optional(
        keyedList(
          "Other controllers' word to Ray's autoscaler that the group cannot grow now.",
          'type',
          opaque<{ type: string }>(
            'One gate.',
            { type: text('Names the gate and its owner, as in example.com/quota.') },
            { required: ['type'] },
          ),
        ),
      ),
    }),
  ),
  suspend: optional(flag("Delete the group's Pods, and make none.")),
  idleTimeoutSeconds: optional(int32('How long autoscaler v2 keeps an idle worker of this group.')),
  priority: optional(int32('Autoscaler v2 prefers a group with a higher one.', { default: 0 })),
  labelRefs: optional(
    listOf("Labels of a Pod's Node to give to Ray. Not supported.", opaque<object>('One label.')),
  ),
});
