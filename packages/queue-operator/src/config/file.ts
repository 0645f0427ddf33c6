// The fields of the Configuration file that are the queue's own. The runtime reads the rest.
import Type, { type Static, type TProperties } from 'typebox';
import { JobKinds } from './job-kinds.js';

export const V1BETA1 = 'config.kueue.x-k8s.io/v1beta1';
export const V1BETA2 = 'config.kueue.x-k8s.io/v1beta2';

const CLOSED = { additionalProperties: false };
const block = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties), CLOSED);

const text = Type.String({ minLength: 1 });
const flag = Type.Boolean();
const texts = Type.Array(text);
const count = Type.Integer({ minimum: 0, maximum: 2 ** 31 - 1 });
// YAML reads a bare 0 as a number. Anything else that is no duration is refused once it is parsed.
const duration = Type.Unknown();

const selector = block({
  matchLabels: Type.Record(Type.String(), Type.String()),
  matchExpressions: Type.Array(
    Type.Object(
      {
        key: text,
        operator: Type.Enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
        values: Type.Optional(Type.Array(Type.String())),
      },
      CLOSED,
    ),
  ),
});

const transformation = Type.Object(
  {
    input: text,
    strategy: Type.Optional(Type.Enum(['Retain', 'Replace'])),
    multiplyBy: Type.Optional(text),
    outputs: Type.Optional(Type.Record(Type.String(), Type.Unsafe<string | number>({}))),
  },
  CLOSED,
);

/** The schema of both versions. Only v1beta1 has the two `enable` fields. */
export const ConfigurationFile = block({
  apiVersion: text,
  manageJobsWithoutQueueName: flag,
  managedJobsNamespaceSelector: selector,
  integrations: block({ frameworks: texts, externalFrameworks: texts, labelKeysToCopy: texts }),
  waitForPodsReady: block({
    enable: flag,
    timeout: duration,
    recoveryTimeout: duration,
    blockAdmission: flag,
    requeuingStrategy: block({
      timestamp: Type.Enum(['Eviction', 'Creation']),
      backoffLimitCount: count,
      backoffBaseSeconds: count,
      backoffMaxSeconds: count,
    }),
  }),
  fairSharing: block({
    enable: flag,
    preemptionStrategies: Type.Array(
      Type.Enum(['LessThanOrEqualToFinalShare', 'LessThanInitialShare']),
    ),
  }),
  admissionFairSharing: block({
    usageHalfLifeTime: duration,
    usageSamplingInterval: duration,
    resourceWeights: Type.Record(Type.String(), Type.Number({ minimum: 0 })),
  }),
  resources: block({
    deviceClassMappings: Type.Array(Type.Object({ name: text, deviceClassNames: texts }, CLOSED)),
    excludeResourcePrefixes: texts,
    transformations: Type.Array(transformation),
    quotaCheckStrategy: Type.Enum(['BlockUndeclared', 'IgnoreUndeclared']),
  }),
  objectRetentionPolicies: block({
    workloads: block({ afterFinished: duration, afterDeactivatedByKueue: duration }),
  }),
  'metrics.enableClusterQueueResources': flag,
  headway: JobKinds,
});
export type ConfigurationFile = Static<typeof ConfigurationFile>;
