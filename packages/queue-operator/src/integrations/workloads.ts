// The Workload that a job should have, and those that it has.
import { createHash } from 'node:crypto';
import { QueueAnnotation, QueueLabel, Workload } from '@headway-k8s/api';
import {
  byName,
  controllerReference,
  create,
  draftOf,
  filterAmounts,
  isControlledBy,
  isDeleting,
  Job,
  patch,
  podRequests,
  readAmounts,
  resourcesAbove,
  writeAmounts,
  type Draft,
  type Kind,
  type KubeObject,
  type Labels,
  type Manifest,
  type ObjectMeta,
  type PodTemplateSpec,
  type View,
  type Write,
} from '@headway-k8s/core';
import {
  finishOf,
  gatesOf,
  heldAdmission,
  podSetNameOf,
  replacedNameOf,
  setAt,
  templateAt,
  valueAt,
  type JobKind,
  type PodSet,
  type PodSetSource,
} from '@headway-k8s/jobs';
import { IN_USE } from '../model/metadata.js';
import { readShape, shapeKey } from '../model/requests/shape.js';
import { isElastic } from './elastic.js';
import { groupOf } from './pod-group.js';
import { setPriority, type WorkloadPriority } from './priority.js';
import { queueNameOf, type GenericJob, type Scope } from './scope.js';
import { topologyRequestFrom } from '../model/topology/request.js';

/**
 * Marks the Workloads that this operator made. It is not on the job, whose author could remove it
 * to be charged as Kueue would.
 */
const MADE_BY = 'headway.dev/made-by';

const isMadeByKueue = ({ metadata }: Workload) => !metadata.annotations?.[MADE_BY];

/** The generation of the job from which it was last started, or is about to be. */
const JOB_GENERATION = 'headway.dev/job-generation';

/**
 * How a Workload counts a job's Pods: as this operator does, without the containers that operators
 * add, or as Kueue does.
 */
type Sizing = 'own' | 'withoutAdded' | 'kueue';

export interface DesiredSpec {
  readonly queueName: string | undefined;
  readonly podSets: readonly PodSet[];
  readonly maximumExecutionTimeSeconds: number | undefined;
}

/** `more` tells the slices of an elastic job apart. */
export function workloadName(
  { kind, group }: Kind,
  { metadata: { name, uid } }: KubeObject,
  ...more: string[]
): string {
  const hash = createHash('sha1')
    .update([kind, group, name, uid, ...more].join('\n'))
    .digest('hex');
  return `${`${kind.toLowerCase()}-${name}`.slice(0, 247)}-${hash.slice(0, 5)}`;
}

/** Those with quota first. Of two slices that both hold some, the job still runs on the older. */
export function byHoldOnQuota(a: Workload, b: Workload): number {
  const rank = (one: Workload, other: Workload) =>
    heldAdmission(one)
      ? 2 + Number(replacedNameOf(other) === one.metadata.name)
      : Number(!finishOf(one));
  return rank(b, a) - rank(a, b);
}

/**
 * A job's Workloads, those with quota first. One that lost its label is still found by its name.
 */
export function workloadsOf(kind: Kind, job: KubeObject, view: View): Workload[] {
  const group = groupOf(job);
  if (group) return group.workload ? [group.workload] : [];
  const { namespace, uid } = job.metadata;
  const name = workloadName(kind, job);
  const named = view.get(Workload, { namespace, name });
  const others = view
    .list(Workload, { namespace, labels: { [QueueLabel.jobUid]: uid } })
    .filter(({ metadata }) => metadata.name !== name)
    .sort(byName);
  const isMine =
    named && (isControlledBy(named, job) || named.metadata.labels?.[QueueLabel.jobUid] === uid);
  return [...(isMine ? [named] : []), ...others].sort(byHoldOnQuota);
}

const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/**
 * Keeps each repeated variable in its first place, with its last value. Kueue's CRD refuses a
 * Workload that repeats one, and Kueue stops a job whose Workload has them in any other way.
 */
function withoutRepeatedEnv(template: PodTemplateSpec): PodTemplateSpec {
  let draft: PodTemplateSpec | undefined;
  for (const list of ['containers', 'initContainers']) {
    for (const [index, container] of itemsOf(valueAt(template, ['spec', list])).entries()) {
      const env = itemsOf(valueAt(container, ['env']));
      const named = new Map(env.map((variable) => [valueAt(variable, ['name']), variable]));
      if (named.size < env.length)
        setAt((draft ??= draftOf(template)), ['spec', list, index, 'env'], [...named.values()]);
    }
  }
  return draft ?? template;
}

function withAdded(template: PodTemplateSpec, { added }: PodSetSource): PodTemplateSpec {
  const { spec } = template;
  if (!added || !spec) return template;
  const initRequests = readAmounts(added.initRequests);
  const raised = resourcesAbove(initRequests, podRequests(spec));
  const requests = writeAmounts(filterAmounts(initRequests, (name) => raised.includes(name)));
  const init = { name: 'added-by-operator', resources: { requests } };
  const more = {
    ...(added.containers && { containers: [spec.containers, added.containers].flat() }),
    ...(raised.length > 0 && { initContainers: [spec.initContainers ?? [], init].flat() }),
  };
  return { ...template, spec: { ...spec, ...more } };
}

/** A pod set's template, with all that takes quota in its Pods. */
export function templateAsRun(
  job: KubeObject,
  source: PodSetSource,
  sizing: Sizing = 'own',
): PodTemplateSpec {
  const written = templateAt(job, source) ?? source.implied ?? {};
  const template = source.asRun?.(written) ?? written;
  return sizing === 'own' ? withAdded(template, source) : template;
}

/** The spec that a job's Workload should have. `job` must be as it was before admission. */
export function desiredSpecOf(
  jobKind: JobKind,
  job: KubeObject,
  sizing: Sizing = 'own',
): DesiredSpec {
  const podSets = jobKind.podSets(job).map((ours) => {
    const source = sizing === 'kueue' ? { ...ours, ...ours.byKueue } : ours;
    const template = withoutRepeatedEnv(templateAsRun(job, source, sizing));
    const labels = Object.entries(template.metadata?.labels ?? {}).filter(
      ([key]) => !jobKind.identityLabels?.includes(key),
    );
    const metadata = { ...template.metadata, labels: Object.fromEntries(labels) };
    const { minCount, reclaimable = 0 } = source;
    // An elastic job's Workload shrinks as its Pods end, so it has none to reclaim.
    const count = source.count - (isElastic({ jobKind, job }) ? reclaimable : 0);
    const name = podSetNameOf(source);
    const topologyRequest =
      groupOf(job)?.topologyRequests?.get(name) ??
      topologyRequestFrom(metadata.annotations, source);
    return { name, count, minCount, template: { ...template, metadata }, topologyRequest };
  });
  const seconds = job.metadata.labels?.[QueueLabel.maxExecTime];
  const maximumExecutionTimeSeconds = seconds === undefined ? undefined : Number(seconds);
  return { queueName: queueNameOf(job), podSets, maximumExecutionTimeSeconds };
}

export function belongsTo(workload: Workload, job: KubeObject): boolean {
  return (
    (groupOf(job)?.workload === workload || isControlledBy(workload, job)) && !isDeleting(workload)
  );
}

export function isEquivalent({ spec = {} }: Workload, desired: DesiredSpec): boolean {
  return (
    spec.queueName === desired.queueName &&
    spec.maximumExecutionTimeSeconds === desired.maximumExecutionTimeSeconds &&
    shapeKey(readShape({ spec })) === shapeKey(readShape({ spec: desired }))
  );
}

/** The other sizings under which a running job may have been admitted, by Kueue or an earlier release. */
export function earlierSizings(workload: Workload): Sizing[] {
  if (workload.metadata.annotations?.[JOB_GENERATION] !== undefined) return [];
  return isMadeByKueue(workload) ? ['withoutAdded', 'kueue'] : ['withoutAdded'];
}

export const generationAnnotation = ({ metadata }: KubeObject) => ({
  [JOB_GENERATION]: String(metadata.generation),
});

/** Records the generation that a job is about to be started from. A Job's template cannot be edited. */
export function recordGeneration({ jobKind, job }: GenericJob, workload: Workload): Write[] {
  const recorded = workload.metadata.annotations?.[JOB_GENERATION];
  if (jobKind.kind === Job || groupOf(job) || recorded === String(job.metadata.generation))
    return [];
  const edit = ({ metadata }: Draft<Workload>) =>
    Object.assign((metadata.annotations ??= {}), generationAnnotation(job));
  return [patch(Workload, workload, edit)];
}

/**
 * Whether a job's templates may have been edited since the patch that started it, even if the edit
 * was undone. Undefined for a job that Kueue or an earlier release started.
 */
export function isEditedSinceStart({ jobKind, job }: GenericJob, workload: Workload) {
  if (jobKind.kind === Job) return false;
  const recorded = workload.metadata.annotations?.[JOB_GENERATION];
  return recorded === undefined ? undefined : job.metadata.generation !== Number(recorded) + 1;
}

const gatesText = (object: KubeObject) => gatesOf(object).join() || undefined;

export function syncGates(job: KubeObject, workload: Workload): Write[] {
  const gates = gatesText(job);
  if (gates === gatesText(workload)) return [];
  const path = ['metadata', 'annotations', QueueAnnotation.gatedBy];
  return [patch(Workload, workload, (draft) => setAt(draft, path, gates))];
}

/** What tells the cluster autoscaler more about the Nodes that a job needs. */
export const PROVISIONING_PREFIX = 'provreq.kueue.x-k8s.io/';

/** `own` has the name and the annotations of a slice. */
export function createWorkload(
  { jobKind, job, settings }: GenericJob & Pick<Scope, 'settings'>,
  desired: DesiredSpec,
  priority: WorkloadPriority,
  own: ObjectMeta = {},
): Write {
  const { namespace, uid, labels = {}, annotations = {} } = job.metadata;
  const group = groupOf(job);
  const ofOwner = group?.workloadMetadata ?? {
    labels: { [QueueLabel.jobUid]: uid },
    annotations: generationAnnotation(job),
    ownerReferences: [controllerReference(job)],
  };
  const copied = (map: Labels, isCopied: (key: string) => boolean) =>
    Object.fromEntries(Object.entries(map).filter(([key]) => isCopied(key)));
  const gates = gatesText(job);
  const manifest = draftOf<Manifest<Workload>>({
    metadata: {
      name: own.name ?? group?.workloadName ?? workloadName(jobKind.kind, job),
      namespace,
      labels: {
        ...copied(labels, (key) => settings.labelKeysToCopy.includes(key)),
        ...ofOwner.labels,
      },
      annotations: {
        ...copied(annotations, (key) => key.startsWith(PROVISIONING_PREFIX)),
        [MADE_BY]: 'queue',
        ...ofOwner.annotations,
        ...(gates && { [QueueAnnotation.gatedBy]: gates }),
        ...(isElastic({ jobKind, job }) && { [QueueAnnotation.elastic]: 'true' }),
        ...own.annotations,
      },
      ownerReferences: ofOwner.ownerReferences,
      finalizers: [IN_USE.name],
    },
    spec: desired,
  });
  setPriority(manifest, priority);
  return create(Workload, manifest, { refusedAs: 'ErrWorkloadCompose' });
}
