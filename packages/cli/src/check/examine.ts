// Takes each object through what the cluster would: schema, webhooks, first decision and queue.
import { apiVersionOf, draftOf, Job, Namespace, timestamp } from '@headway-k8s/core';
import type { KubeObject, ObjectMeta } from '@headway-k8s/core';
import { supposing, type Sightings } from '@headway-k8s/core/internal';
import { isMapping, type Fields, type Typed } from '../manifests/unpack.js';
import { builtInSchema } from './built-in-types.js';
import { conform, type Conformed } from './conform.js';
import { firstDecisionRemarks } from './first-decision.js';
import { nameErrors, nameOf } from './metadata.js';
import { ourKindOf, slipIn, storedKindOf, type OurKind } from './our-kinds.js';
import { queueingRemarks, whenIdle } from './queueing.js';
import { asError, isError, type Remark } from './report.js';
import type { Setting } from './setting.js';
import type { Entry } from './sources.js';
import { stallRemarks } from './stall-annotations.js';
import { admit, isExactly, NAME_LABEL } from './webhooks.js';

export interface Examined {
  readonly entry: Entry;
  /** Undefined if it was passed over. */
  readonly remarks: readonly Remark[] | undefined;
}

/** An object after the schema, and before any webhook. */
interface Prepared extends Omit<Conformed, 'value'> {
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
  const [name, generateName, namespace] = [fields.name, fields.generateName, fields.namespace];
  return { name: text(name), generateName: text(generateName), namespace: text(namespace) };
}

async function converted(value: Fields, ours: OurKind, namespace: string, setting: Setting) {
  if (ours.isStored) return value;
  const stored = storedKindOf(ours);
  const { conversions = [] } = await setting.partsOf(ours.operator, namespace);
  const draft = draftOf({ ...value, apiVersion: stored.apiVersion });
  conversions.find(({ kind }) => kind.kind === ours.kind)?.upgrade(draft);
  return conform(stored.schema, draft).value as Fields;
}

async function prepare(entry: Entry, setting: Setting, flagged?: string): Promise<Prepared> {
  const ours = ourKindOf(entry.object);
  const { value, ...verdict } = conformed(entry.object, ours);
  const { status, ...fields } = value as Fields;
  const identity = identityIn(fields.metadata);
  const namespace = identity.namespace || (setting.connection?.namespace ?? 'default');
  const isNamespaced = ours?.namespaced ?? true;

  const errors = nameErrors(isNamespaced ? identity : { ...identity, namespace: undefined });
  if (isNamespaced && flagged && namespace !== flagged) {
    errors.push({ field: 'metadata.namespace', message: `is not ${flagged}, which -n names` });
  }
  const name = nameOf(identity);
  const given = isMapping(fields.metadata) ? fields.metadata : {};
  const labels = isMapping(given.labels) ? given.labels : undefined;
  const metadata = {
    ...{ ...given, name, namespace: isNamespaced ? namespace : undefined },
    ...{ uid: 'not-stored', resourceVersion: '0', generation: 1, deletionTimestamp: undefined },
    creationTimestamp: timestamp(setting.now),
    labels: entry.object.kind === Namespace.kind ? { ...labels, [NAME_LABEL]: name } : labels,
  };
  const isReadable = verdict.isReadable && errors.length === 0;
  const body = ours && isReadable ? await converted(fields, ours, namespace, setting) : fields;
  const apiVersion = ours ? storedKindOf(ours).apiVersion : entry.object.apiVersion;
  return {
    ...{ ...verdict, entry, ours, isReadable },
    remarks: [...verdict.remarks, ...errors.map(asError)],
    object: draftOf({ ...body, apiVersion, metadata }) as unknown as KubeObject,
  };
}

/** The first to speak of a field has the most to say. */
function withoutRepeats(prepared: Prepared, later: readonly Remark[]): Remark[] {
  const plain = (field: string) => field.replace(/\[([^\]]*)\]/g, '.$1');
  const said = new Set(prepared.misspelt.map(plain));
  const kept: Remark[] = [];
  for (const remark of [...prepared.remarks, ...later]) {
    if (isError(remark) && remark.field && said.has(plain(remark.field))) continue;
    if (isError(remark)) said.add(plain(remark.field));
    kept.push(remark);
  }
  return kept;
}

async function judge(prepared: Prepared, world: Sightings, setting: Setting) {
  const { entry, ours, isReadable } = prepared;
  const slip = !ours && slipIn(entry.object);
  if (slip) return [asError(slip)];
  if (ours && !isReadable) return withoutRepeats(prepared, []);

  const { now } = setting;
  const namespace = prepared.object.metadata.namespace ?? '';
  const queue = await setting.partsOf('queue', namespace);
  const own =
    ours && ours.operator !== 'queue' && (await setting.partsOf(ours.operator, namespace));
  const rules = [own || {}, queue].flatMap(
    ({ admission = [] }: Partial<typeof queue>) => admission,
  );
  const { object, isOfInterest, ...admission } = await admit(rules, prepared.object, world, now);
  if (!ours && !isOfInterest) return undefined;

  const remarks = withoutRepeats(prepared, isReadable ? admission.remarks : []);
  if (own && !admission.remarks.some(isError)) {
    const decided = await firstDecisionRemarks(ours.operator, own.controllers, object, now);
    remarks.push(...withoutRepeats(prepared, decided).filter((one) => decided.includes(one)));
  }
  const runner = own || queue;
  const served = runner.controllers.find(({ kind }) => isExactly(object, kind));
  if (served?.job && isReadable)
    remarks.push(...(await stallRemarks(runner.settings, object, world)));
  if (!setting.connection || remarks.some(isError)) return remarks;

  const absent = served && world.notInstalled(served.kind);
  if (absent) return [...remarks, { level: 'blocked', field: 'kind', ...absent } as const];
  return [...remarks, ...(await queueingRemarks(queue.controllers, object, world, now))];
}

/** `namespace` is that of `-n`. Every object sees the others as if they had been applied. */
export async function examine(
  entries: readonly Entry[],
  setting: Setting,
  namespace?: string,
): Promise<Examined[]> {
  const all: Prepared[] = [];
  for (const entry of entries) all.push(await prepare(entry, setting, namespace));
  const suppositions = all.map(({ object, isReadable }) => ({
    object,
    flaw: isReadable ? undefined : `a valid ${object.kind} ${object.metadata.name}`,
  }));
  const world = whenIdle(supposing(suppositions, setting.cluster));

  const examined: Examined[] = [];
  for (const prepared of all) {
    examined.push({ entry: prepared.entry, remarks: await judge(prepared, world, setting) });
  }
  return examined;
}
