// The parts of the opaque templates that this operator reads or adds to. The API server judges
// the rest when the child is created.
import Type, { type TSchema } from 'typebox';

const some = (properties: Record<string, TSchema>) => Type.Partial(Type.Object(properties));
const text = Type.String();
const count = Type.Integer({ minimum: 0, maximum: 2 ** 31 - 1 });
const texts = Type.Unsafe({ type: 'object', additionalProperties: text });
const metadata = some({ name: text, namespace: text, labels: texts, annotations: texts });
const named = Type.Array(Type.Object({ name: text }));
const container = some({ volumeMounts: named });

const toleration = some({
  key: text,
  operator: text,
  value: text,
  effect: text,
  tolerationSeconds: Type.Integer(),
});

const podSpec = Type.Object({
  containers: Type.Array(container, { minItems: 1 }),
  ...some({
    initContainers: Type.Array(container),
    restartPolicy: Type.Enum(['OnFailure', 'Never', '']),
    volumes: named,
    nodeSelector: texts,
    tolerations: Type.Array(toleration),
    schedulingGates: named,
  }).properties,
});

const jobSpec = Type.Object({
  template: Type.Object({ metadata: Type.Optional(metadata), spec: podSpec }),
  ...some({
    parallelism: count,
    completions: count,
    ttlSecondsAfterFinished: count,
    completionMode: Type.Enum(['Indexed', 'NonIndexed']),
  }).properties,
});

const replicatedJob = some({
  template: Type.Object({ metadata: Type.Optional(metadata), spec: jobSpec }),
});

const claimPolicy = some({ templates: Type.Array(some({ metadata, spec: some({}) })) });

export const templateShapes = some({
  spec: some({
    replicatedJobs: Type.Array(replicatedJob),
    volumeClaimPolicies: Type.Array(claimPolicy),
  }),
});
