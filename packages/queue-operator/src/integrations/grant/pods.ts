// Compares the Pods that run on a Workload's quota with its grant.
import type { Workload } from '@headway-k8s/api';
import {
  controllerOf,
  elapsed,
  isDeleting,
  isPodStopping,
  Job,
  type View,
} from '@headway-k8s/core';
import { awaitsQuota, isSuspended, resultOf, type Admission } from '@headway-k8s/jobs';
import { podSetNamer } from '../elastic.js';
import { isAbandoned, type JobPod, type PodOwner } from '../job-pods.js';
import { restored } from '../pod-sets/restore.js';
import { isMatchOf } from '../prebuilt.js';
import type { GenericJob, Scope } from '../scope.js';
import { isEditedSinceStart } from '../workloads.js';
import { childExcess, isDescribedBy } from './children.js';
import { chargedIn, grantOf, type PodSetGrant } from './grant.js';
import { raisedRequest, sizeExcess, sizeOf, type IsCharged } from './size.js';

/** How long a controller has to delete a Pod that it made twice. */
const SURPLUS_SECONDS = 60;

/**
 * What an owner's spec says of its Pods.
 *
 * - `unedited`: it is within the grant and always was, so whatever else a Pod requests was added by
 *   the cluster: by a webhook, a LimitRange, or an operator's configuration.
 * - `within`: it is within the grant now, or cannot be compared with it.
 * - `outside`: it is not, or there is no owner.
 */
type Standing = 'unedited' | 'within' | 'outside';

function standingOfRoot(root: GenericJob, workload: Workload): Standing {
  const isEdited = isEditedSinceStart(root, workload);
  // The patch that started it may be a tenant's. The job's controller stops only a live job for that.
  const isLive = !isDeleting(root.job) && !resultOf(root.jobKind, root.job);
  // What a job is rendered from can be edited without a new generation of the job.
  if (isEdited === false && isLive && !root.jobKind.rendering) return 'unedited';
  const original = restored(root.jobKind, root.job, [workload]);
  if (!isMatchOf(workload, { ...root, job: original }, { isRunning: true })) return 'outside';
  return isEdited ? 'within' : 'unedited';
}

/** Returns a function that judges each owner once. */
function standings(workload: Workload, root: GenericJob | undefined, { settings }: Scope) {
  const known = new Map<PodOwner, Standing>();
  let ofRoot: Standing | undefined;
  const judge = ({ pod, owner: { job, ancestors, isMember } }: JobPod): Standing => {
    if (!job) return (isMember ?? controllerOf(pod)) ? 'within' : 'outside';
    if (!root || (ancestors.at(-1) ?? job).job.metadata.uid !== root.job.metadata.uid)
      return 'outside';
    ofRoot ??= standingOfRoot(root, workload);
    if (ancestors.length === 0 || ofRoot === 'outside') return ofRoot;
    let child = job;
    for (const ancestor of ancestors) {
      if (!isDescribedBy(child, ancestor)) return 'within';
      if (childExcess(child, ancestor, settings).length > 0) return 'outside';
      child = ancestor;
    }
    // A Job's template cannot be edited while it has Pods.
    return job.jobKind.kind === Job || job.job.metadata.generation === 1 ? 'unedited' : 'within';
  };
  return (jobPod: JobPod): Standing => {
    const standing = known.get(jobPod.owner) ?? judge(jobPod);
    known.set(jobPod.owner, standing);
    return standing;
  };
}

function podExcess(
  { pod: { metadata, spec } }: JobPod,
  standing: Standing,
  { size, nodeLabels }: PodSetGrant,
  isCharged: IsCharged,
): string | undefined {
  const moved = nodeLabels.find(({ key, value }) => spec.nodeSelector?.[key] !== value);
  if (moved)
    return `does not select ${moved.key}=${moved.value}, the label of flavor ${moved.flavor}`;
  if (standing !== 'unedited') return sizeExcess(sizeOf(spec), size(), isCharged);
  const mayBeResized = (metadata.generation ?? 1) > 1;
  return mayBeResized ? raisedRequest(sizeOf(spec), size(), isCharged) : undefined;
}

function isLeaving(jobPod: JobPod): boolean {
  const {
    pod,
    owner: { job: owner, isGone },
  } = jobPod;
  if (isGone || isPodStopping(pod)) return true;
  return !!owner && isSuspended(owner.jobKind, owner.job) && !isAbandoned(jobPod);
}

function byPodSet(
  pods: readonly JobPod[],
  root: GenericJob | undefined,
): Map<string | undefined, JobPod[]> {
  const podSetOf = podSetNamer(root);
  const podSets = new Map<string | undefined, JobPod[]>();
  for (const member of pods) {
    const name = podSetOf(member.pod);
    const members = podSets.get(name) ?? [];
    podSets.set(name, members);
    members.push(member);
  }
  return podSets;
}

function isTooMany(pods: readonly JobPod[], most: number, isSuspect: boolean, view: View): boolean {
  if (pods.length <= most) return false;
  const madeAt = pods.map(({ pod }) => pod.metadata.creationTimestamp).sort();
  return isSuspect || elapsed(view, madeAt[most], SURPLUS_SECONDS);
}

/**
 * What a Workload's Pods run beyond its grant, as a sentence. A Pod that is on its way out is not
 * counted, as its replacement may already exist.
 */
export function excessOf(
  workload: Workload,
  admission: Admission,
  root: GenericJob | undefined,
  pods: readonly JobPod[],
  scope: Scope,
  view: View,
): string | undefined {
  const staying = pods.filter(
    (one) => !one.owner.isSpared && !awaitsQuota(one.pod) && !isLeaving(one),
  );
  if (staying.length === 0) return undefined;
  const grant = grantOf(workload, admission, root, view);
  const isCharged = chargedIn(admission, scope.settings, view);
  const standingOf = standings(workload, root, scope);

  for (const [name, members] of byPodSet(staying, root)) {
    const named = grant.get(name ?? '');
    // Kueue can be set not to label Pods with their pod set. Such a Pod must suit one of them.
    const isOfAny = name === undefined && members.every((one) => standingOf(one) === 'unedited');
    const podSets = isOfAny ? [...grant.values()] : named ? [named] : [];
    for (const member of members) {
      const faults = podSets.map((one) => podExcess(member, standingOf(member), one, isCharged));
      if (faults.every(Boolean))
        return `Pod ${member.pod.metadata.name} ${faults[0] ?? 'is of none of its pod sets'}.`;
    }
    const most = podSets.reduce((sum, { count }) => sum + count, 0);
    const isSuspect = members.some((member) => standingOf(member) === 'outside');
    if (isTooMany(members, most, isSuspect, view)) {
      return `${name ? `Pod set ${name}` : 'It'} has ${members.length} Pods, in place of ${most}.`;
    }
  }
  return undefined;
}
