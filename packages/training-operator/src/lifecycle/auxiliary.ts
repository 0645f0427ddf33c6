import { PriorityClass, type Use, type Write } from '@headway-k8s/core';
import {
  TRAINING_RECORD,
  ensurePodGroup,
  gangResources,
  gangUse,
  releasePodGroup,
  type Step,
} from '@headway-k8s/jobs';
import type { DefaultedJobContext, JobContext } from '../replicas/context.js';
import { podManifest } from '../replicas/manifests.js';
import type { TrainingSettings } from '../settings/settings.js';
import type { ReplicaGroup } from '../spec/job.js';

export function gangUses({ gang }: TrainingSettings): Use[] {
  return gang ? [gangUse(gang), { kind: PriorityClass, watch: true }] : [];
}

export const namesOtherScheduler = ({ template }: ReplicaGroup, scheduler: string) =>
  Boolean(template.spec.schedulerName) && template.spec.schedulerName !== scheduler;

export function reconcilePodGroup(context: DefaultedJobContext): Step {
  const { settings, object, job, view } = context;
  const { gang } = settings;
  if (!gang) return {};
  const needsIt = job.groups.some((group) => !namesOtherScheduler(group, gang.name));
  if (!needsIt && view.notInstalled(gang.kind)) return {};

  const {
    minAvailable = job.size,
    minResources,
    priorityClass,
    queue = 'default',
    ...policy
  } = job.runPolicy.schedulingPolicy ?? {};
  // An autoscaler may have left fewer Pods than were asked for.
  const minMember = Math.min(minAvailable, job.size);
  const priorityOf = ({ template: { spec } }: ReplicaGroup) =>
    (minMember < job.size &&
      spec.priorityClassName &&
      view.get(PriorityClass, { name: spec.priorityClassName })?.value) ||
    0;
  const members = job.groups
    .toSorted((a, b) => priorityOf(b) - priorityOf(a))
    .map((group) => ({
      spec: podManifest(context, { group, index: 0 }).spec,
      count: group.replicas,
    }));
  const { [TRAINING_RECORD]: _record, ...annotations } = object.metadata.annotations ?? {};

  return ensurePodGroup(view, gang, object, {
    ...policy,
    name: job.name,
    annotations,
    minMember,
    queue,
    priorityClassName: priorityClass,
    minResources: minResources ?? gangResources(members, minMember),
  });
}

/** Deletes the PodGroup and the framework's auxiliary objects, when a job ends or is suspended. */
export function deleteAuxiliary(context: JobContext): Write[] {
  const { settings, framework, object, view } = context;
  return [
    ...(settings.gang ? releasePodGroup(view, settings.gang, object, object.metadata.name) : []),
    ...(framework.deleteAuxiliary?.(context).writes ?? []),
  ];
}
