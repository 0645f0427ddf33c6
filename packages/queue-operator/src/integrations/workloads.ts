// The Workload that a job should have, and those that it has.
import { createHash } from 'node:crypto';
import { QueueAnnotation, QueueLabel, Workload } from '@headway-k8s/api';
import {
  byName,
  controllerReference,
  create,
  draftOf,
  isControlledBy,
  isDeleting,
  patch,
  type Kind,
  type KubeObject,
  type Manifest,
  type PodTemplateSpec,
  type View,
  type Write,
} from '@headway-k8s/core';
import {
  gatesOf,
  heldAdmission,
  podSetNameOf,
  setAt,
  templateAt,
  valueAt,
  type JobKind,
  type PodSet,
} from '@headway-k8s/jobs';
import { IN_USE } from '../model/metadata.js';
import { readShape, shapeKey } from '../model/requests/shape.js';
import { setPriority, type WorkloadPriority } from './priority.js';
import { queueNameOf, type GenericJob } from './scope.js';

/**
 * Marks the Workloads that this operator made. It is not on the job, whose author could remove it
 * to be charged as Kueue would.
 */
const MADE_BY = 'headway.dev/made-by';

export const isMadeByKueue = ({ metadata }: Workload) => !metadata.annotations?.[MADE_BY];

export interface DesiredSpec {
  readonly queueName: string | undefined;
  readonly podSets: readonly PodSet[];
  readonly maximumExecutionTimeSeconds: number | undefined;
}

export function workloadName(
  { kind, group }: Kind,
  { metadata: { name, uid } }: KubeObject,
): string {
  const hash = createHash('sha1').update([kind, group, name, uid].join('\n')).digest('hex');
  return `${`${kind.toLowerCase()}-${name}`.slice(0, 247)}-${hash.slice(0, 5)}`;
}

/**
 * A job's Workloads, those with quota first. One that lost its label is still found by its name.
 */
export function workloadsOf(kind: Kind, job: KubeObject, view: View): Workload[] {
  const { namespace, uid } = job.metadata;
  const name = workloadName(kind, job);
  const named = view.get(Workload, { namespace, name });
  const others = view
    .list(Workload, { namespace, labels: { [QueueLabel.jobUid]: uid } })
    .filter(({ metadata }) => metadata.name !== name)
    .sort(byName);
  const isMine =
    named && (isControlledBy(named, job) || named.metadata.labels?.[QueueLabel.jobUid] === uid);
  const hasQuota = (workload: Workload) => Number(heldAdmission(workload) !== undefined);
  return [...(isMine ? [named] : []), ...others].sort((a, b) => hasQuota(b) - hasQuota(a));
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

/** The spec that a job's Workload should have. `job` must be as it was before admission. */
export function desiredSpecOf(
  jobKind: JobKind,
  job: KubeObject,
  asKueueWould = false,
): DesiredSpec {
  const podSets = jobKind.podSets(job).map((ours) => {
    const source = asKueueWould ? { ...ours, ...ours.byKueue } : ours;
    const written = templateAt(job, source) ?? source.implied ?? {};
    const template = withoutRepeatedEnv(source.asRun?.(written) ?? written);
    const labels = Object.entries(template.metadata?.labels ?? {}).filter(
      ([key]) => !jobKind.identityLabels?.includes(key),
    );
    const metadata = { ...template.metadata, labels: Object.fromEntries(labels) };
    const { count, minCount } = source;
    return { name: podSetNameOf(source), count, minCount, template: { ...template, metadata } };
  });
  const seconds = job.metadata.labels?.[QueueLabel.maxExecTime];
  const maximumExecutionTimeSeconds = seconds === undefined ? undefined : Number(seconds);
  return { queueName: queueNameOf(job), podSets, maximumExecutionTimeSeconds };
}

export function belongsTo(workload: Workload, job: KubeObject): boolean {
  return isControlledBy(workload, job) && !isDeleting(workload);
}

export function isEquivalent({ spec = {} }: Workload, desired: DesiredSpec): boolean {
  return (
    spec.queueName === desired.queueName &&
    spec.maximumExecutionTimeSeconds === desired.maximumExecutionTimeSeconds &&
    shapeKey(readShape({ spec })) === shapeKey(readShape({ spec: desired }))
  );
}

const gatesText = (object: KubeObject) => gatesOf(object).join() || undefined;

export function syncGates(job: KubeObject, workload: Workload): Write[] {
  const gates = gatesText(job);
  if (gates === gatesText(workload)) return [];
  const path = ['metadata', 'annotations', QueueAnnotation.gatedBy];
  return [patch(Workload, workload, (draft) => setAt(draft, path, gates))];
}

export function createWorkload(
  { jobKind, job }: GenericJob,
  desired: DesiredSpec,
  priority: WorkloadPriority,
  labelKeysToCopy: readonly string[],
): Write {
  const { namespace, uid, labels = {} } = job.metadata;
  const copied = Object.entries(labels).filter(([key]) => labelKeysToCopy.includes(key));
  const gates = gatesText(job);
  const manifest = draftOf<Manifest<Workload>>({
    metadata: {
      name: workloadName(jobKind.kind, job),
      namespace,
      labels: { ...Object.fromEntries(copied), [QueueLabel.jobUid]: uid },
      annotations: { [MADE_BY]: 'queue', ...(gates && { [QueueAnnotation.gatedBy]: gates }) },
      ownerReferences: [controllerReference(job)],
      finalizers: [IN_USE.name],
    },
    spec: desired,
  });
  setPriority(manifest, priority);
  return create(Workload, manifest, { refusedAs: 'ErrWorkloadCompose' });
}
