// The parts of the opaque templates that this operator reads or adds to. The API server checks the
// rest when the child is created.
import { Shape } from '@headway-k8s/jobs';
import Type from 'typebox';

const { partial, text, namedList } = Shape;
const count = Type.Integer({ minimum: 0, maximum: 2 ** 31 - 1 });
const textMap = Type.Unsafe({ type: 'object', additionalProperties: text });
const metadata = partial({ name: text, namespace: text, labels: textMap, annotations: textMap });
const container = partial({ volumeMounts: namedList });

const toleration = partial({
  key: text,
  operator: text,
  value: text,
  effect: text,
  tolerationSeconds: Type.Integer(),
});

const podSpec = Type.Object({
  containers: Type.Array(container, { minItems: 1 }),
  ...partial({
    initContainers: Type.Array(container),
    restartPolicy: Type.Enum(['OnFailure', 'Never', '']),
    volumes: namedList,
    nodeSelector: textMap,
    tolerations: Type.Array(toleration),
    schedulingGates: namedList,
  }).properties,
});

const jobSpec = Type.Object({
  template: Type.Object({ metadata: Type.Optional(metadata), spec: podSpec }),
  ...partial({
    parallelism: count,
    completions: count,
    ttlSecondsAfterFinished: count,
    completionMode: Type.Enum(['Indexed', 'NonIndexed']),
  }).properties,
});

const replicatedJob = partial({
  template: Type.Object({ metadata: Type.Optional(metadata), spec: jobSpec }),
});

const claimPolicy = partial({ templates: Type.Array(partial({ metadata, spec: partial({}) })) });

export const templateShapes = partial({
  spec: partial({
    replicatedJobs: Type.Array(replicatedJob),
    volumeClaimPolicies: Type.Array(claimPolicy),
  }),
});
