// The parts of a Pod template that this operator reads or adds to. The API server checks the rest
// when the Pod is created.
import { Shape } from '@headway-k8s/jobs';
import Type from 'typebox';

const { partial, text, textMap, namedList } = Shape;

const container = Type.Object({
  name: text,
  image: Type.String({ minLength: 1 }),
  ...partial({
    command: Type.Array(text),
    args: Type.Array(text),
    env: namedList,
    volumeMounts: namedList,
    ports: Type.Array(
      Type.Object({
        containerPort: Type.Integer(),
        ...partial({ name: text, protocol: text }).properties,
      }),
    ),
    resources: Shape.resources,
  }).properties,
});

const podSpec = Type.Object({
  containers: Type.Array(container, { minItems: 1 }),
  ...partial({
    initContainers: namedList,
    volumes: namedList,
    dnsConfig: partial({ searches: Type.Array(text) }),
    schedulerName: text,
    serviceAccountName: text,
    priorityClassName: text,
    terminationGracePeriodSeconds: Type.Integer(),
  }).properties,
});

export const replicaShape = Type.Object({
  template: Type.Object({
    metadata: Type.Optional(
      partial({ labels: textMap, annotations: textMap, finalizers: Type.Array(text) }),
    ),
    spec: podSpec,
  }),
});
