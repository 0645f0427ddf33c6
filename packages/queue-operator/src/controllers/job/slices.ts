// Resizes a running elastic job. It shrinks by an edit of its Workload, and grows by a new one, which
// waits for the extra quota and then replaces the old. This is Kueue's pkg/workloadslicing.
import { QueueAnnotation, Workload } from '@headway-k8s/api';
import { blocker, isDeleting, keyOf, patch, sameJson, timeOf, waiting } from '@headway-k8s/core';
import type { Outcome, View, Write } from '@headway-k8s/core';
import {
  evictionOf,
  finishOf,
  heldAdmission,
  isAdmitted,
  isMarkedElastic,
  mayRun,
} from '@headway-k8s/jobs';
import { podSetNameOf, podsGranted, replacedNameOf, type PodSet } from '@headway-k8s/jobs';
import { podSetNamer, scaledPodSets } from '../../integrations/elastic.js';
import { podsOfJob } from '../../integrations/job-pods.js';
import { takesQuota } from '../../integrations/pod-group.js';
import { createWorkload, workloadName } from '../../integrations/workloads.js';
import { carryOverTime, finish } from '../../model/workload/transitions.js';
import { waitingForChecks, whyNoQuota } from '../../scheduler/pending/status.js';
import { deleteWorkload, type QueuedJobContext } from './context.js';

/** How long one pod set's growth is asked for, while others wait to grow too. */
const TURN_MS = 30_000;

const REPLACED = {
  reason: 'WorkloadSliceReplaced',
  message: 'A larger slice has taken its place.',
};

export interface Resizing {
  readonly writes: readonly Write[];
  /** The Workloads, beside the one that the job runs on, which must not be deleted. */
  readonly kept: readonly Workload[];
  readonly outcome?: Outcome;
}

/** What each pod set has, and what it should have. */
function sizesOf(context: QueuedJobContext, base: Workload, view: View) {
  const podSetOf = podSetNamer(context);
  const running = podsOfJob(context.job, context.scope, view)
    .map(({ pod }) => pod)
    .filter(takesQuota)
    .map(podSetOf);
  const sources = scaledPodSets(context, view);
  return (base.spec?.podSets ?? []).map((podSet) => {
    const {
      count = 0,
      reclaimable = 0,
      step = 1,
    } = sources.find((one) => podSetNameOf(one) === podSet.name) ?? {};
    const granted = podsGranted(base, podSet);
    const wanted = count - reclaimable;
    // Quota is given back only for Pods that have stopped.
    const needed = Math.min(
      granted,
      Math.max(wanted, running.filter((name) => name === podSet.name).length),
    );
    return { podSet, granted, wanted, needed, step };
  });
}
type Size = ReturnType<typeof sizesOf>[number];

const sized = (podSet: PodSet, count: number, minCount?: number): PodSet => ({
  ...podSet,
  count,
  minCount,
});

function setPodSets(workload: Workload, podSets: readonly PodSet[]): Write {
  return patch(Workload, workload, (draft) => Object.assign((draft.spec ??= {}), { podSets }));
}

/**
 * The pod sets of the next slice. One grows at a time, by as many Pods as fit, so the job reaches
 * its quota even if it wants more than that. The pod sets take turns, so none holds up another.
 */
function grownPodSets(sizes: readonly Size[], slice: Workload | undefined, view: View): PodSet[] {
  const growing = sizes.filter(({ wanted, granted }) => wanted > granted);
  const since = slice ? timeOf(slice.metadata.creationTimestamp) : view.now();
  const turn = Math.floor(Math.max(0, view.now() - since) / TURN_MS);
  if (growing.length > 1) view.reached(since + (turn + 1) * TURN_MS);
  return sizes.map((size) => {
    const { podSet, granted, wanted, step } = size;
    if (size !== growing[turn % growing.length]) return sized(podSet, granted);
    if (step > 1) return sized(podSet, Math.min(wanted, granted + step));
    return sized(podSet, wanted, wanted > granted + 1 ? granted + 1 : undefined);
  });
}

function createSlice(context: QueuedJobContext, base: Workload, podSets: readonly PodSet[]): Write {
  const {
    queueName,
    maximumExecutionTimeSeconds,
    priority = 0,
    priorityClassRef,
  } = base.spec ?? {};
  const { name, uid, annotations } = base.metadata;
  return createWorkload(
    context,
    { queueName, maximumExecutionTimeSeconds, podSets },
    { priority, priorityClassRef },
    {
      // The name follows from the slice that it replaces, so a repeated create cannot make a second.
      name: workloadName(context.jobKind.kind, context.job, uid),
      annotations: {
        [QueueAnnotation.replacementFor]: keyOf(base.metadata),
        [QueueAnnotation.sliceName]: annotations?.[QueueAnnotation.sliceName] ?? name,
      },
    },
  );
}

function waitingToGrow(
  { settings }: QueuedJobContext,
  sizes: readonly Size[],
  slice: Workload,
  view: View,
): Outcome {
  const checks = heldAdmission(slice) && waitingForChecks(slice, view);
  const cause = checks
    ? checks.state === 'waiting' && checks.message
    : whyNoQuota(slice, view, settings).wait.message;
  const short = sizes
    .filter(({ wanted, granted }) => wanted > granted)
    .map(
      ({ podSet, granted, wanted }) =>
        `${granted} of the ${wanted} Pods that pod set ${podSet.name} wants`,
    );
  const message = `It has quota for ${short.join(', and ')}. ${cause || ''}`.trim();
  return waiting('WaitingToGrow', message, { blockers: [blocker(slice)] });
}

/** `base` is the Workload that the job runs on. */
export function resize(context: QueuedJobContext, base: Workload, view: View): Resizing {
  const { workloads } = context;
  const now = view.now();
  const slice = workloads.find(
    (one) => replacedNameOf(one) === base.metadata.name && !finishOf(one),
  );
  // The last slice that was replaced stays, to show what became of it.
  const replaced = workloads.find(
    (one) => one.metadata.name === replacedNameOf(base) && finishOf(one),
  );
  const kept = [slice, replaced].filter((one) => one !== undefined);
  const only = (writes: readonly Write[]) => ({ writes, kept });

  if (!isMarkedElastic(base)) {
    const mark = { [QueueAnnotation.elastic]: 'true' };
    return only([
      patch(Workload, base, ({ metadata }) => Object.assign((metadata.annotations ??= {}), mark)),
    ]);
  }
  if (slice && mayRun(slice)) {
    const carrying = carryOverTime(base, slice, now);
    return only(carrying.length > 0 ? carrying : finish(base, REPLACED, now));
  }

  const sizes = sizesOf(context, base, view);
  const isGrowing = sizes.some(({ wanted, granted }) => wanted > granted);
  const isShrinking = sizes.some(({ needed, granted }) => needed < granted);
  // A slice is sized by what its base holds, so it goes before that changes. No Pod runs on its quota.
  if (
    slice &&
    (isShrinking || !isGrowing || isDeleting(slice) || (isAdmitted(slice) && evictionOf(slice)))
  ) {
    return only(deleteWorkload(slice));
  }
  if (isShrinking) {
    return only([
      setPodSets(
        base,
        sizes.map(({ podSet, needed }) => sized(podSet, needed)),
      ),
    ]);
  }
  if (!isGrowing) return only([]);

  const podSets = grownPodSets(sizes, slice, view);
  if (!slice) return only([createSlice(context, base, podSets)]);
  const countsOf = (all: readonly PodSet[] = []) =>
    all.map(({ count, minCount }) => ({ count, minCount }));
  const isStale =
    !heldAdmission(slice) && !sameJson(countsOf(podSets), countsOf(slice.spec?.podSets));
  return {
    ...only(isStale ? [setPodSets(slice, podSets)] : []),
    outcome: waitingToGrow(context, sizes, slice, view),
  };
}
