// What admission adds to a job's Pod templates, and how it is taken out again.
import { QueueLabel, ResourceFlavor, type Workload } from '@headway-k8s/api';
import {
  draftOf,
  isDnsLabel,
  isLabelValue,
  sameJson,
  type Draft,
  type KubeObject,
  type PodTemplateSpec,
  type Toleration,
  type View,
} from '@headway-k8s/core';
import type { FlavorSpec } from '../scheduler/offer.js';
import type { JobAdapter, PodSetSource } from './adapter.js';
import { JOB_UID_POD_LABEL } from './pods.js';

/**
 * On a started job: what its flavors added, by pod set. It is kept on the job because a Workload
 * can be deleted by force, and its CRD may prune the copy of the template that it holds.
 */
export const ADDED_ANNOTATION = 'headway.dev/added-by-queue';

const WORKLOAD_ANNOTATION = 'kueue.x-k8s.io/workload';
const OWN_LABELS = [
  QueueLabel.podSet,
  QueueLabel.localQueueName,
  QueueLabel.clusterQueueName,
  JOB_UID_POD_LABEL,
];

interface Added {
  readonly nodeSelector: readonly string[];
  readonly tolerations: readonly Toleration[];
}

type Template = Draft<PodTemplateSpec>;

export const podSetNameOf = ({ name }: PodSetSource) => name.toLowerCase();

export function templateAt(job: object, { path }: PodSetSource): PodTemplateSpec | undefined {
  const step = (value: unknown, key: string | number) =>
    (value as Record<string | number, unknown> | null | undefined)?.[key];
  const found = path.reduce(step, job);
  return typeof found === 'object' && found !== null ? found : undefined;
}

function sameToleration(a: Toleration, b: Toleration): boolean {
  const spelled = ({ key = '', operator = '', value = '', effect = '' }: Toleration) =>
    [key, operator || 'Equal', value, effect].join('\n');
  return spelled(a) === spelled(b);
}

function addTo(template: Template, flavors: readonly FlavorSpec[]): Added | string {
  const spec = (template.spec ??= { containers: [] });
  const selector = new Map(Object.entries(spec.nodeSelector ?? {}));
  const added = { nodeSelector: [] as string[], tolerations: [] as Toleration[] };
  for (const { nodeLabels = {}, tolerations = [] } of flavors) {
    for (const [key, value] of Object.entries(nodeLabels)) {
      if (!selector.has(key)) added.nodeSelector.push(key);
      else if (selector.get(key) !== value)
        return `its flavor has ${key}=${value}, which contradicts its nodeSelector`;
      spec.nodeSelector = Object.fromEntries(selector.set(key, value));
    }
    for (const toleration of tolerations) {
      if (spec.tolerations?.some((own) => sameToleration(own, toleration))) continue;
      (spec.tolerations ??= []).push({ ...toleration });
      added.tolerations.push(toleration);
    }
  }
  return added;
}

/** Ties the templates to the Workload's flavors. Gives the reason if that cannot be done. */
export function applyAdmission(
  adapter: JobAdapter,
  job: Draft<KubeObject>,
  workload: Workload,
  view: View,
): string | undefined {
  const { clusterQueue = '', podSetAssignments } = workload.status?.admission ?? {};
  const { queueName = '' } = workload.spec ?? {};
  const record = new Map<string, Added>();

  for (const source of adapter.podSets(job)) {
    const name = podSetNameOf(source);
    const template = templateAt(job, source) as Template | undefined;
    const assignment = podSetAssignments?.find((entry) => entry.name === name);
    if (!template || !assignment) return `pod set ${name} was assigned nothing`;

    const flavors: FlavorSpec[] = [];
    for (const flavorName of [...new Set(Object.values(assignment.flavors ?? {}))].sort()) {
      const flavor = view.get(ResourceFlavor, { name: flavorName });
      if (!flavor) return `ResourceFlavor ${flavorName} no longer exists`;
      flavors.push(flavor.spec ?? {});
    }
    const added = addTo(template, flavors);
    if (typeof added === 'string') return `in pod set ${name}, ${added}`;
    record.set(name, added);

    const metadata = (template.metadata ??= {});
    metadata.annotations = {
      ...metadata.annotations,
      [WORKLOAD_ANNOTATION]: workload.metadata.name,
    };
    metadata.labels = {
      ...metadata.labels,
      [QueueLabel.podSet]: name,
      ...(isLabelValue(queueName) && { [QueueLabel.localQueueName]: queueName }),
      ...(isDnsLabel(clusterQueue) && { [QueueLabel.clusterQueueName]: clusterQueue }),
      [JOB_UID_POD_LABEL]: job.metadata.uid,
    };
  }
  (job.metadata.annotations ??= {})[ADDED_ANNOTATION] = JSON.stringify(Object.fromEntries(record));
  return undefined;
}

/** Anyone who may edit the job may have edited the annotation. */
function recorded(job: KubeObject, podSet: string): Added | undefined {
  const text = job.metadata.annotations?.[ADDED_ANNOTATION];
  if (text === undefined) return undefined;
  try {
    const added = (JSON.parse(text) as Record<string, Partial<Added> | undefined>)[podSet];
    const isWhole = Array.isArray(added?.nodeSelector) && Array.isArray(added.tolerations);
    return isWhole ? (added as Added) : undefined;
  } catch {
    return undefined;
  }
}

/** For a job that Kueue started, or that lost its annotation: what its Workload does not have. */
function inferred(template: PodTemplateSpec, podSet: string, workloads: readonly Workload[]) {
  const startedBy = template.metadata?.annotations?.[WORKLOAD_ANNOTATION];
  const workload = workloads.find(({ metadata }) => metadata.name === startedBy);
  const original = workload?.spec?.podSets?.find(({ name }) => name === podSet)?.template.spec;
  if (!original) return undefined;
  const { nodeSelector, tolerations } = template.spec ?? {};
  return {
    nodeSelector: Object.keys(nodeSelector ?? {}).filter(
      (key) => !Object.hasOwn(original.nodeSelector ?? {}, key),
    ),
    tolerations: (tolerations ?? []).filter(
      (toleration) => !original.tolerations?.some((own) => sameToleration(own, toleration)),
    ),
  };
}

/** A map that this empties goes too, as admission made it. */
function without(map: Record<string, string> | undefined, keys: readonly string[]) {
  const all = Object.entries(map ?? {});
  const kept = all.filter(([key]) => !keys.includes(key));
  if (kept.length === all.length) return map;
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function takeFrom(template: Template, added: Added): void {
  const { metadata, spec } = template;
  if (metadata) {
    metadata.labels = without(metadata.labels, OWN_LABELS);
    metadata.annotations = without(metadata.annotations, [WORKLOAD_ANNOTATION]);
    if (sameJson(metadata, {})) delete template.metadata;
  }
  if (!spec) return;
  spec.nodeSelector = without(spec.nodeSelector, added.nodeSelector);
  if (added.tolerations.length === 0) return;
  const kept = spec.tolerations?.filter((own) => !added.tolerations.some((t) => sameJson(t, own)));
  spec.tolerations = kept?.length ? kept : undefined;
}

/** The job as it was before it was started. It is the same object if there is nothing to undo. */
export function restored(
  adapter: JobAdapter,
  job: KubeObject,
  workloads: readonly Workload[],
): KubeObject {
  const undo = adapter.podSets(job).flatMap((source) => {
    const [name, template] = [podSetNameOf(source), templateAt(job, source)];
    const added = template && (recorded(job, name) ?? inferred(template, name, workloads));
    return added ? [{ source, added }] : [];
  });
  if (undo.length === 0 && job.metadata.annotations?.[ADDED_ANNOTATION] === undefined) return job;

  const draft = draftOf(job);
  for (const { source, added } of undo) takeFrom(templateAt(draft, source) as Template, added);
  draft.metadata.annotations = without(draft.metadata.annotations, [ADDED_ANNOTATION]);
  return draft;
}
