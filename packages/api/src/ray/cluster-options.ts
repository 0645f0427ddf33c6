import type { Container } from '@headway-k8s/core';
import {
  embedded,
  flag,
  immutable,
  int32,
  keyedList,
  listOf,
  object,
  oneOf,
  opaque,
  optional,
  quantity,
  text,
} from '../schema/fields.js';

type EmbeddedPart<Field extends keyof Container> = NonNullable<Container[Field]>;
type ContainerEnvVar = EmbeddedPart<'env'>[number];

const variables = (description: string) =>
  optional(
    listOf(description, embedded<ContainerEnvVar>('V1EnvVar', 'A variable, as in a container.')),
  );

const sidecarFields = {
  image: optional(text("The sidecar's image.")),
  imagePullPolicy: optional(text('When to pull it.')),
  resources: optional(
    embedded<EmbeddedPart<'resources'>>(
      'V1ResourceRequirements',
      "The sidecar's requests and limits.",
    ),
  ),
  env: variables('Further variables.'),
};

export const autoscalerOptions = object("Changes to the head's autoscaler sidecar.", {
  ...sidecarFields,
  command: optional(listOf("Replaces the sidecar's command.", text('A word.'))),
  args: optional(listOf("Replaces the sidecar's arguments.", text('A word.'))),
  envFrom: optional(
    listOf(
      'Further sources of variables.',
      embedded<EmbeddedPart<'envFrom'>[number]>('V1EnvFromSource', 'A source.'),
    ),
  ),
  volumeMounts: optional(
    listOf(
      'Further mounts.',
      embedded<EmbeddedPart<'volumeMounts'>[number]>(
        'V1VolumeMount',
        "A mount of one of the head's volumes.",
      ),
    ),
  ),
  securityContext: optional(
    embedded<EmbeddedPart<'securityContext'>>(
      'V1SecurityContext',
      "The sidecar's security context.",
    ),
  ),
  version: optional(
    oneOf("Which of Ray's autoscalers runs. By default, Ray chooses.", ['v1', 'v2']),
  ),
  idleTimeoutSeconds: optional(int32('How long Ray keeps an idle worker.')),
  upscalingMode: optional(
    oneOf('How fast Ray adds workers.', ['Default', 'Aggressive', 'Conservative']),
  ),
});

export const authOptions = object('How callers prove themselves to Ray.', {
  mode: optional(oneOf('With token, every caller needs one.', ['disabled', 'token'])),
  secretName: optional(text('A Secret with the key auth_token. By default, one is made.')),
  enableK8sTokenAuth: optional(flag('Accept Kubernetes tokens instead of a shared one.')),
});

const credential = (description: string) =>
  optional(
    object(description, {
      value: optional(text('The text itself.')),
      valueFrom: optional(
        embedded<NonNullable<ContainerEnvVar['valueFrom']>>(
          'V1EnvVarSource',
          'Where to read it, as for a variable.',
        ),
      ),
    }),
  );

const storage = object('The volume of the rocksdb backend.', {
  claimName: optional(text('A claim that exists already.')),
  size: optional(quantity('The size of the claim to make.')),
  storageClassName: optional(text('The class of the claim to make.')),
  accessModes: optional(listOf('The access modes of the claim to make.', text('A mode.'))),
  subPath: optional(text('The folder of the volume to use.')),
  deletionPolicy: optional(
    oneOf('Whether the claim outlives the cluster.', ['DeleteWithCluster', 'Retain']),
  ),
});

export const gcsFaultToleranceOptions = object(
  "Keeps the cluster's state when its head restarts.",
  {
    backend: optional(
      oneOf('Where the state is kept. By default, redis.', ['redis', 'rocksdb'], immutable),
    ),
    redisAddress: optional(text('The Redis server, as host:port.')),
    redisUsername: credential('The user to log in to Redis as.'),
    redisPassword: credential('The password for Redis.'),
    externalStorageNamespace: optional(
      text("Sets this cluster's keys apart. By default, its UID."),
    ),
    storage: optional(storage),
    activePassiveHeadOptions: optional(
      opaque<{ enabled?: boolean }>('A standby head. Not supported.', {
        enabled: optional(flag('Turns it on.')),
      }),
    ),
  },
);

export const tlsOptions = object('Mutual TLS between nodes. Not supported.', {
  enabled: optional(flag('Turns it on.')),
});

export const historyServerOptions = object('Collects logs for a history server. Not supported.', {
  collectorOptions: optional(object('The collecting sidecar.', sidecarFields)),
});

const trafficRules = {
  ingressRules: optional(
    listOf(
      'Traffic to let in.',
      embedded<object>('V1NetworkPolicyIngressRule', 'A rule, as in a NetworkPolicy.'),
    ),
  ),
  egressRules: optional(
    listOf(
      'Traffic to let out.',
      embedded<object>('V1NetworkPolicyEgressRule', 'A rule, as in a NetworkPolicy.'),
    ),
  ),
};

export const networkPolicy = object(
  "Isolates the cluster's Pods, with the gate RayClusterNetworkPolicy.",
  {
    mode: optional(
      oneOf(
        'What is denied unless a rule allows it.',
        ['DenyAll', 'DenyAllIngress', 'DenyAllEgress'],
        { default: 'DenyAll' },
      ),
    ),
    head: optional(object('Rules for the head.', trafficRules)),
    worker: optional(object('Rules for workers.', trafficRules)),
    workerGroups: optional(
      keyedList(
        'Rules that replace those for workers.',
        'groupName',
        object('Rules for one group.', { groupName: text('The group.'), ...trafficRules }),
      ),
    ),
  },
);
