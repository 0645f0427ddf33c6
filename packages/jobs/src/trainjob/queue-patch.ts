// An admission is stored in a TrainJob as the runtime patch that Kueue owns, so either queue can
// take over from the other.
import type { RuntimePatch, TrainJob } from '@headway-k8s/api';
import { draftOf, sameJson, type Draft, type Labels } from '@headway-k8s/core';
import { patchesOf } from './patches.js';
import type { CheckedReplicatedJob, JobSetTemplate } from './runtime-spec.js';

const MANAGER = 'kueue.x-k8s.io/manager';
export const MAX_PATCHES = 16;

export const queuePatchOf = (job: TrainJob) =>
  patchesOf(job).find(({ manager }) => manager === MANAGER);

/** Kueue starts no job that lacks this entry, or any of its levels. */
export const EMPTY_PATCH: RuntimePatch = {
  manager: MANAGER,
  trainingRuntimeSpec: { template: { spec: {} } },
};

/** Puts the queue's patch last, where no other can undo a flavor's selector or tolerations. */
export function setQueuePatch(job: Draft<TrainJob>, patch: RuntimePatch): void {
  if (!job.spec) return;
  const others = patchesOf(job).filter(({ manager }) => manager !== MANAGER);
  job.spec.runtimePatches = draftOf([...others, patch]);
}

export function hasAdmission(job: TrainJob): boolean {
  const patch = queuePatchOf(job);
  return !!patch && !sameJson(patch.trainingRuntimeSpec, EMPTY_PATCH.trainingRuntimeSpec);
}

function added(before: Labels | undefined, after: Labels | undefined): Labels | undefined {
  const entries = Object.entries(after ?? {}).filter(([key, value]) => before?.[key] !== value);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The patch that gives a JobSet's Pods what an admission has added to them. */
export function patchBetween(before: JobSetTemplate, after: JobSetTemplate): RuntimePatch {
  const podOf = (one: CheckedReplicatedJob | undefined) => one?.template.spec.template;
  const replicatedJobs = after.spec.replicatedJobs.map((replicated, index) => {
    const was = podOf(before.spec.replicatedJobs[index]);
    const { metadata, spec } = replicated.template.spec.template;
    const template = {
      metadata: {
        labels: added(was?.metadata?.labels, metadata?.labels),
        annotations: added(was?.metadata?.annotations, metadata?.annotations),
      },
      spec: {
        nodeSelector: added(was?.spec.nodeSelector, spec.nodeSelector),
        // A patch replaces these lists whole, so it repeats what was there.
        tolerations: sameJson(was?.spec.tolerations, spec.tolerations)
          ? undefined
          : spec.tolerations,
        schedulingGates: sameJson(was?.spec.schedulingGates, spec.schedulingGates)
          ? undefined
          : spec.schedulingGates,
      },
    };
    return { name: replicated.name, template: { spec: { template } } };
  });
  return { manager: MANAGER, trainingRuntimeSpec: { template: { spec: { replicatedJobs } } } };
}
