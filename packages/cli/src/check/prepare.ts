// Makes of a manifest the object that the API server would show to a webhook.
import { apiVersionOf, draftOf, Job, Namespace, timestamp } from '@headway-k8s/core';
import { ownVersionOf } from '@headway-k8s/jobs';
import type { KubeObject, ObjectMeta } from '@headway-k8s/core';
import { isMapping, type Fields, type Typed } from '../manifests/unpack.js';
import { builtInSchema } from './built-in-types.js';
import { conform, type Conformed } from './conform.js';
import { nameErrors, nameOf } from './metadata.js';
import { ourKindOf, currentKindOf, type OurKind } from './our-kinds.js';
import { asError } from './report.js';
import type { CheckContext } from './context.js';
import type { Entry } from './sources.js';
import { NAME_LABEL } from './webhooks.js';

/** An object after the schema, and before any webhook. */
export interface Prepared extends Omit<Conformed, 'value'> {
  readonly entry: Entry;
  readonly ours: OurKind | undefined;
  readonly object: KubeObject;
}

function conformed(object: Typed, ours: OurKind | undefined): Conformed {
  if (ours) return conform(ours.schema, object);
  const given = { ...object, metadata: object.metadata ?? {} };
  if (object.kind === Job.kind && object.apiVersion === apiVersionOf(Job)) {
    return conform(builtInSchema('V1Job'), given);
  }
  const metadata = conform(builtInSchema('V1ObjectMeta'), given.metadata, 'metadata');
  return { ...metadata, value: { ...object, metadata: metadata.value } };
}

/** What names it, less whatever is not text. */
function identityIn(metadata: unknown): ObjectMeta {
  const fields = isMapping(metadata) ? metadata : {};
  const text = (value: unknown) => (typeof value === 'string' ? value : undefined);
  const name = fields.name;
  const generateName = fields.generateName;
  const namespace = fields.namespace;
  return { name: text(name), generateName: text(generateName), namespace: text(namespace) };
}

async function converted(value: Fields, ours: OurKind, namespace: string, context: CheckContext) {
  if (ours.isCurrent) return value;
  const stored = currentKindOf(ours);
  const { conversions = [] } = await context.partsOf(ours.operator, namespace);
  const draft = draftOf({ ...value, apiVersion: stored.apiVersion });
  conversions.find(({ kind }) => kind.kind === ours.kind)?.upgrade(draft);
  return conform(stored.schema, draft).value as Fields;
}

/** `flagged` is the namespace of `-n`. */
export async function prepare(
  entry: Entry,
  context: CheckContext,
  flagged?: string,
): Promise<Prepared> {
  const ours = ourKindOf(entry.object);
  const { value, ...verdict } = conformed(entry.object, ours);
  const { status, ...fields } = value as Fields;
  const identity = identityIn(fields.metadata);
  const namespace = identity.namespace || (context.connection?.namespace ?? 'default');
  const isNamespaced = ours?.namespaced ?? true;

  const errors = nameErrors(isNamespaced ? identity : { ...identity, namespace: undefined });
  if (isNamespaced && flagged && namespace !== flagged) {
    errors.push({ field: 'metadata.namespace', message: `is not ${flagged}, which -n names` });
  }
  const name = nameOf(identity);
  const given = isMapping(fields.metadata) ? fields.metadata : {};
  const labels = isMapping(given.labels) ? given.labels : undefined;
  const metadata = {
    ...given,
    name,
    namespace: isNamespaced ? namespace : undefined,
    uid: 'not-stored',
    resourceVersion: '0',
    generation: 1,
    deletionTimestamp: undefined,
    creationTimestamp: timestamp(context.now),
    labels: entry.object.kind === Namespace.kind ? { ...labels, [NAME_LABEL]: name } : labels,
  };
  const isReadable = verdict.isReadable && errors.length === 0;
  const body = ours && isReadable ? await converted(fields, ours, namespace, context) : fields;
  const own = ownVersionOf(body as unknown as KubeObject);
  const current = ours ? currentKindOf(ours).apiVersion : entry.object.apiVersion;
  const apiVersion = own ? apiVersionOf(own) : current;
  return {
    ...verdict,
    entry,
    ours,
    isReadable,
    remarks: [...verdict.remarks, ...errors.map(asError)],
    object: draftOf({ ...body, apiVersion, metadata }) as unknown as KubeObject,
  };
}
