import type { Container, PodSpec, Raw, Toleration } from '@headway-k8s/core';
import type { Static, TSchema } from 'typebox';
import type { BuiltInType } from '../schema/embedded.js';
import { embedded, int64, keyedList, listOf, mapOf, object } from '../schema/fields.js';
import { optional, text, time } from '../schema/fields.js';

export type ItemOf<List> = NonNullable<List> extends readonly (infer Item)[] ? Item : never;

const embeddedList = <T>(type: BuiltInType, description: string) =>
  optional(listOf(description, embedded<T>(type, 'As in a Pod.'), { maxItems: 128 }));

const namedList = <Item extends TSchema>(description: string, item: Item, maxItems: number) =>
  optional(keyedList(description, 'name', item, { maxItems }));

export const envList = (description: string) =>
  embeddedList<ItemOf<Container['env']>>('V1EnvVar', description);

export const nameOf = (description: string) => text(description, { minLength: 1, maxLength: 253 });

const textMap = (description: string) => optional(mapOf(description, text('Any text.')));

export const metadataOf = (subject: string) =>
  optional(
    object(`Metadata for ${subject}.`, {
      labels: textMap('Labels, merged by key.'),
      annotations: textMap('Annotations, merged by key.'),
    }),
  );

const container = object('Changes to one container of the runtime.', {
  name: nameOf('Its name.'),
  env: envList('Merged by name. The trainer and the initializers have fields of their own for it.'),
  volumeMounts: embeddedList<ItemOf<Container['volumeMounts']>>('V1VolumeMount', 'Merged by path.'),
  securityContext: optional(
    embedded<Container['securityContext']>('V1SecurityContext', 'Merged by field.'),
  ),
});

const podSpec = object("Changes to the Pods' spec.", {
  serviceAccountName: optional(text('Replaces the account.', { maxLength: 253 })),
  volumes: embeddedList<ItemOf<PodSpec['volumes']>>('V1Volume', 'Added, or replaced by name.'),
  initContainers: namedList('Changes to init containers.', container, 64),
  containers: namedList('Changes to containers.', container, 64),
  imagePullSecrets: namedList('Added.', object('A Secret.', { name: text('Its name.') }), 64),
  securityContext: optional(
    embedded<PodSpec['securityContext']>('V1PodSecurityContext', 'Merged by field.'),
  ),
  nodeSelector: textMap('Merged by key.'),
  affinity: optional(embedded<PodSpec['affinity']>('V1Affinity', 'Merged by field.')),
  tolerations: embeddedList<Toleration>('V1Toleration', 'Replaces the whole list.'),
  schedulingGates: namedList('Added.', object('A gate.', { name: text('Its name.') }), 16),
  terminationGracePeriodSeconds: optional(int64('Replaces the grace period.', { minimum: 0 })),
});

const podTemplate = object('Changes to its Pods.', {
  metadata: metadataOf('the Pods'),
  spec: optional(podSpec),
});

const replicatedJob = object('Changes to one replicated job of the runtime.', {
  name: nameOf('Its name.'),
  template: optional(
    object('Changes to its Jobs.', {
      metadata: metadataOf('the Jobs'),
      spec: optional(object("Changes to the Jobs' spec.", { template: optional(podTemplate) })),
    }),
  ),
});

const jobSetTemplate = object('Changes to the JobSet.', {
  metadata: metadataOf('the JobSet'),
  spec: optional(
    object("Changes to the JobSet's spec.", {
      replicatedJobs: namedList('Changes to replicated jobs.', replicatedJob, 100),
    }),
  ),
});

export const runtimePatch = object("One manager's changes to the runtime.", {
  manager: nameOf('Who owns this patch, as a domain and a path such as acme.io/team.'),
  time: optional(time('When the patch last changed. The webhook sets it.')),
  trainingRuntimeSpec: optional(
    object("Changes to the runtime's spec.", { template: optional(jobSetTemplate) }),
  ),
});

export type RuntimePatch = Raw<Static<typeof runtimePatch>>;
export type PodSpecPatch = Raw<Static<typeof podSpec>>;
