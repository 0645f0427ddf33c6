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
  type View,
  type Write,
} from '@headway-k8s/core';
import {
  gatesOf,
  heldAdmission,
  podSetNameOf,
  setAt,
  templateAt,
  type JobKind,
  type PodSet,
} from '@headway-k8s/jobs';
import { IN_USE } from '../model/finalizer.js';
import { readShape, shapeKey } from '../model/requests/shape.js';
import type { DescribedJob } from './described-job.js';
import { setPriority, type Priority } from './priority.js';
import { withoutRepeatedEnv } from './repeated-env.js';
import { queueNameOf } from './scope.js';

/** On the Workload, where a job's author cannot take it off to be charged as Kueue would. */
const MADE_BY = 'headway.dev/made-by';

export const isMadeByKueue = ({ metadata }: Workload) => !metadata.annotations?.[MADE_BY];

export interface Wanted {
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

/** Those that hold quota come first. One that lost its label is still found by its name. */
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
  const holds = (workload: Workload) => Number(heldAdmission(workload) !== undefined);
  return [...(isMine ? [named] : []), ...others].sort((a, b) => holds(b) - holds(a));
}

/** `job` must be as it was before admission. */
export function wantedBy(jobKind: JobKind, job: KubeObject, asKueueWould = false): Wanted {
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

export function asksFor({ spec = {} }: Workload, wanted: Wanted): boolean {
  return (
    spec.queueName === wanted.queueName &&
    spec.maximumExecutionTimeSeconds === wanted.maximumExecutionTimeSeconds &&
    shapeKey(readShape({ spec })) === shapeKey(readShape({ spec: wanted }))
  );
}

const gatesText = (object: KubeObject) => gatesOf(object).join() || undefined;

export function followGates(job: KubeObject, workload: Workload): Write[] {
  const gates = gatesText(job);
  if (gates === gatesText(workload)) return [];
  const path = ['metadata', 'annotations', QueueAnnotation.gatedBy];
  return [patch(Workload, workload, (draft) => setAt(draft, path, gates))];
}

export function createWorkload(
  { jobKind, job }: DescribedJob,
  wanted: Wanted,
  priority: Priority,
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
      finalizers: [IN_USE],
    },
    spec: wanted,
  });
  setPriority(manifest, priority);
  return create(Workload, manifest, { refusedAs: 'ErrWorkloadCompose' });
}
