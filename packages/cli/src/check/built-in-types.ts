// Our CRDs store Pod templates and the like unchecked. These are their schemas, as far as the
// client library's models give them: every field's name and type.
import * as library from '@kubernetes/client-node/dist/gen/models/all.js';
import { EMBEDS } from '@headway-k8s/api';
import type { Schema } from './schema.js';

interface Model {
  readonly attributeTypeMap: readonly { baseName: string; type: string; format: string }[];
}

const MODELS = library as unknown as Readonly<Partial<Record<string, Model>>>;

/** The release that those models describe. */
export const KUBERNETES_RELEASE = '1.34';

const TEXT: Schema = { type: 'string' };
const QUANTITY: Schema = { format: 'quantity' };
const QUANTITIES: Schema = { type: 'object', additionalProperties: QUANTITY };
const oneOf = (...values: string[]): Schema => ({ type: 'string', enum: [...values, ''] });
const PROTOCOL = oneOf('TCP', 'UDP', 'SCTP');

const PLAIN_TYPES: Readonly<Partial<Record<string, Schema>>> = {
  string: TEXT,
  Date: TEXT,
  boolean: { type: 'boolean' },
  IntOrString: { 'x-kubernetes-int-or-string': true },
};

/** What the models call plain text. */
const NARROWER: Readonly<Partial<Record<string, Readonly<Record<string, Schema>>>>> = {
  V1ResourceRequirements: { limits: QUANTITIES, requests: QUANTITIES },
  V1VolumeResourceRequirements: { limits: QUANTITIES, requests: QUANTITIES },
  V1PodSpec: { overhead: QUANTITIES },
  V1EmptyDirVolumeSource: { sizeLimit: QUANTITY },
  V1ResourceFieldSelector: { divisor: QUANTITY },
  V2MetricTarget: { value: QUANTITY, averageValue: QUANTITY },
  V1Container: { imagePullPolicy: oneOf('Always', 'IfNotPresent', 'Never') },
  V1ContainerPort: { protocol: PROTOCOL },
  V1ServicePort: { protocol: PROTOCOL },
  V1Toleration: { effect: oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute') },
};

/** Required fields, which the models do not mark. These are the ones that people leave out. */
const REQUIRED: Readonly<Partial<Record<string, readonly string[]>>> = {
  V1Container: ['name'],
  V1ContainerPort: ['containerPort'],
  V1EnvVar: ['name'],
  V1Volume: ['name'],
  V1VolumeMount: ['name', 'mountPath'],
};

function schemaOfType(type: string, format: string): Schema {
  const [, item] = /^Array<(.+)>$/.exec(type) ?? [];
  if (item) return { type: 'array', items: schemaOfType(item, format) };
  const [, value] = /^\{ \[key: string\]: (.+); \}$/.exec(type) ?? [];
  if (value) {
    // Go reads a null in a map as an empty text.
    const each = value === 'string' ? { ...TEXT, default: '' } : schemaOfType(value, format);
    return { type: 'object', additionalProperties: each };
  }
  if (type !== 'number') return PLAIN_TYPES[type] ?? builtInSchema(type);
  const bounds = format === 'int32' ? { minimum: -(2 ** 31), maximum: 2 ** 31 - 1 } : {};
  return { type: 'integer', ...bounds };
}

const known = new Map<string, Schema>();

/** For a name such as `V1PodSpec`. One that has no model takes anything. */
export function builtInSchema(name: string): Schema {
  const fields = MODELS[name]?.attributeTypeMap ?? [];
  if (fields.length === 0) return {};
  const schema = known.get(name) ?? {
    type: 'object',
    builtIn: name.replace(/^V\d+/, ''),
    required: REQUIRED[name] ?? [],
    properties: {
      ...Object.fromEntries(
        fields.map(({ baseName, type, format }) => [
          baseName,
          baseName === 'status' && type !== 'string' ? {} : schemaOfType(type, format),
        ]),
      ),
      ...NARROWER[name],
    },
  };
  known.set(name, schema);
  return schema;
}

/** What an opaque field of one of our CRDs holds. */
export function embeddedSchema({ [EMBEDS]: type }: Schema): Schema | undefined {
  return type === undefined ? undefined : builtInSchema(type);
}
