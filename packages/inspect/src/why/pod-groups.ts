// Gang schedulers, as seen from a Pod or a job, whichever operator made the PodGroup.
import { isControlledBy, type KubeObject, type Pod } from '@headway-k8s/core';
import { gangScheduler, podGroupWait, jobKindOf } from '@headway-k8s/jobs';
import { refOf, refTo, timeOf } from '../cluster/ref.js';
import { type Diagnosis } from './diagnosis.js';
import { type Finding } from './report.js';

const SCHEDULERS = ['volcano', 'scheduler-plugins-scheduler'].map(gangScheduler);

/** Infers `--gang-scheduler-name` from the job's PodGroup, for an operator whose Lease has no settings. */
export async function gangFlagsFor(diagnosis: Diagnosis, object: KubeObject) {
  if (jobKindOf(object)?.operator !== 'training') return {};
  for (const { name, kind } of SCHEDULERS) {
    const group = await diagnosis.get(kind, object.metadata);
    if (group && isControlledBy(group, object)) return { 'gang-scheduler-name': [name] };
  }
  return {};
}

function membershipOf({ metadata }: Pod) {
  for (const scheduler of SCHEDULERS) {
    const marks = scheduler.membership('group', 'task');
    for (const part of ['labels', 'annotations'] as const) {
      const [key] = Object.entries(marks[part] ?? {}).find(([, value]) => value === 'group') ?? [];
      const name = key && metadata[part]?.[key];
      if (name) return { scheduler, name };
    }
  }
  return undefined;
}

/** Why the group of a Pod that has no Node is not placed. */
export async function podGroupCause(diagnosis: Diagnosis, pod: Pod): Promise<Finding | undefined> {
  const member = membershipOf(pod);
  if (!member) return undefined;
  const { scheduler, name } = member;
  const absent = diagnosis.discovery.notInstalled(scheduler.kind);
  if (absent) {
    const message = `Pod ${pod.metadata.name} belongs to PodGroup ${name}, but ${absent.message}.`;
    return { reason: absent.reason, message, object: refOf(pod) };
  }

  const object = refTo(scheduler.kind, { name, namespace: pod.metadata.namespace });
  const found = diagnosis.noted(await diagnosis.snapshot.get(scheduler.kind, object));
  if (!found) return undefined;
  const [group] = found;
  const wakes = `a change to PodGroup ${name}`;
  if (!group) {
    return {
      reason: 'PodGroupNotFound',
      message: `PodGroup ${name} does not exist.`,
      object,
      wakes,
    };
  }
  const common = { object, wakes, since: timeOf(group.metadata.creationTimestamp) };
  const wait = podGroupWait(scheduler, group);
  if (wait?.state === 'waiting') return { ...common, reason: wait.reason, message: wait.message };
  const said = group.status?.conditions?.at(-1);
  const isRefused = said?.type === 'Unschedulable' && said.status === 'True';
  if (!isRefused && group.status?.phase !== 'Pending') return undefined;
  const why = isRefused && said.message ? `: ${said.message}` : '.';
  const message = `The ${group.spec?.minMember ?? 1} Pods of PodGroup ${name} cannot be placed together${why}`;
  return { ...common, reason: 'PodGroupUnschedulable', message };
}
