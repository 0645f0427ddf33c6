// What an admitted Workload lets each of its pod sets run.
import { ClusterQueue, ResourceFlavor, type Workload } from '@headway-k8s/api';
import { isDeleting, maxAmounts, readAmounts, type View } from '@headway-k8s/core';
import {
  isMarkedElastic,
  podSetNameOf,
  podsNeeded,
  resultOf,
  templateAt,
  valueAt,
  type Admission,
  type PodSet,
  type PodSetSource,
} from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import type { GenericJob } from '../scope.js';
import { earlierSizings, isEditedSinceStart, templateAsRun } from '../workloads.js';
import { notExcluded, sizeOf, type IsCharged, type PodSize } from './size.js';

type Assignment = Admission['podSetAssignments'][number];

export interface PodSetGrant {
  readonly count: number;
  /** The size of each Pod. It is a function, as few Pods need to be measured. */
  readonly size: () => PodSize;
  readonly nodeLabels: readonly {
    readonly flavor: string;
    readonly key: string;
    readonly value: string;
  }[];
}

/** A pod set of a Workload, with the same one of its job while that exists. */
interface GrantedPodSet {
  readonly workload: Workload;
  readonly podSet: PodSet;
  readonly assignment: Assignment;
  readonly owner?: GenericJob;
  readonly source?: PodSetSource;
}

/** A job that Kueue started runs on at the size that this operator would have charged. */
const isSizedByKueue = ({ workload, source }: GrantedPodSet) =>
  source?.byKueue !== undefined && earlierSizings(workload).includes('kueue');

function countOf(granted: GrantedPodSet): number {
  const { workload, podSet, assignment, owner, source } = granted;
  const most = assignment.count ?? podSet.count;
  if (isMarkedElastic(workload)) return Math.min(most, podSet.count);
  // The job's controller reports a restart that needs more Pods again, which then waits for them.
  const mayRestart = owner && !isDeleting(owner.job) && !resultOf(owner.jobKind, owner.job);
  const wanted = mayRestart && source ? source.count - (source.reclaimable ?? 0) : 0;
  if (isSizedByKueue(granted)) return Math.max(most, wanted);
  return Math.min(most, Math.max(podsNeeded(workload, podSet), wanted));
}

function sizeOfEach(granted: GrantedPodSet): PodSize {
  const { podSet, assignment, owner, source } = granted;
  const isOwn = owner && source && isSizedByKueue(granted);
  const described = sizeOf((isOwn ? templateAsRun(owner.job, source) : podSet.template).spec);
  // The charge includes the overhead, and the defaults of any LimitRange.
  const count = BigInt(Math.max(1, assignment.count ?? podSet.count));
  const charged = [...readAmounts(assignment.resourceUsage)].map(
    ([resource, all]) => [resource, all / count] as const,
  );
  return { ...described, total: maxAmounts([described.total, new Map(charged)]) };
}

/**
 * A flavor that was edited may have had other labels at the start. Then only those count that the
 * job still has, unless the job too is known to be edited.
 */
function nodeLabelsOf({ workload, assignment, owner, source }: GrantedPodSet, view: View) {
  const selector = owner && source && templateAt(owner.job, source)?.spec?.nodeSelector;
  const isJobEdited = owner && isEditedSinceStart(owner, workload);
  return [...new Set(Object.values(assignment.flavors ?? {}))].flatMap((flavor) => {
    const { metadata, spec } = view.get(ResourceFlavor, { name: flavor }) ?? {};
    const isAsStarted = metadata?.generation === 1 || isJobEdited;
    return Object.entries(spec?.nodeLabels ?? {})
      .filter(([key, value]) => isAsStarted || valueAt(selector, [key]) === value)
      .map(([key, value]) => ({ flavor, key, value }));
  });
}

export function grantOf(
  workload: Workload,
  { podSetAssignments }: Admission,
  owner: GenericJob | undefined,
  view: View,
): ReadonlyMap<string, PodSetGrant> {
  const sources = owner?.jobKind.podSets(owner.job) ?? [];
  const grant = new Map<string, PodSetGrant>();
  for (const podSet of workload.spec?.podSets ?? []) {
    const assignment = podSetAssignments.find(({ name }) => name === podSet.name);
    if (!assignment) continue;
    const source = sources.find((one) => podSetNameOf(one) === podSet.name);
    const granted = { workload, podSet, assignment, owner, source };
    let size: PodSize | undefined;
    grant.set(podSet.name, {
      count: countOf(granted),
      size: () => (size ??= sizeOfEach(granted)),
      nodeLabels: nodeLabelsOf(granted, view),
    });
  }
  return grant;
}

/** Whether a resource takes quota in a ClusterQueue, or would be refused by it. */
export function chargedIn(
  { clusterQueue }: Admission,
  settings: QueueSettings,
  view: View,
): IsCharged {
  const { quotaCheckStrategy, transformations } = settings.resources;
  if (quotaCheckStrategy !== 'IgnoreUndeclared') return notExcluded(settings);
  const groups = view.spec(ClusterQueue, { name: clusterQueue })?.resourceGroups ?? [];
  const declared = new Set([
    ...groups.flatMap(({ coveredResources }) => coveredResources),
    ...transformations.flatMap(({ input, multiplyBy = input }) => [input, multiplyBy]),
  ]);
  return (resource) => declared.has(resource);
}
