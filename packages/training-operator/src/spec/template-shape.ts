// The parts of a Pod template that this operator reads or adds to. The API server judges the rest
// when the Pod is created.
import Type, { type TProperties } from 'typebox';

const some = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties));
const text = Type.String();
const texts = Type.Record(text, text);
const amounts = Type.Record(text, Type.Unknown());
const named = Type.Array(Type.Object({ name: text }));

const container = Type.Object({
  name: text,
  image: Type.String({ minLength: 1 }),
  ...some({
    command: Type.Array(text),
    env: named,
    volumeMounts: named,
    ports: Type.Array(
      Type.Object({
        containerPort: Type.Integer(),
        ...some({ name: text, protocol: text }).properties,
      }),
    ),
    resources: some({ requests: amounts, limits: amounts }),
  }).properties,
});

const podSpec = Type.Object({
  containers: Type.Array(container, { minItems: 1 }),
  ...some({
    initContainers: named,
    volumes: named,
    schedulerName: text,
    serviceAccountName: text,
    priorityClassName: text,
    terminationGracePeriodSeconds: Type.Integer(),
  }).properties,
});

export const replicaShape = Type.Object({
  template: Type.Object({
    metadata: Type.Optional(
      some({ labels: texts, annotations: texts, finalizers: Type.Array(text) }),
    ),
    spec: podSpec,
  }),
});
