// Applies `runtimePatches`, which are strategic merge patches of a few fields.
import type { PodSpecPatch, RuntimePatch, TrainJob } from '@headway-k8s/api';
import { draftOf, type Draft, type PodSpec } from '@headway-k8s/core';
import { isContainer, setAt, valueAt } from '../json/paths.js';
import type { JobSetTemplate } from './runtime-spec.js';

/** Replaces each item that has the key of an added one, and appends the rest. */
export function upsert<Item>(
  list: readonly Item[] | undefined,
  added: readonly Item[] | undefined,
  key: keyof Item,
): Item[] | undefined {
  const all = [...(list ?? [])];
  for (const item of added ?? []) {
    const index = all.findLastIndex((one) => one[key] === item[key]);
    all[index < 0 ? all.length : index] = item;
  }
  return (list ?? added?.[0]) && all;
}

const isMap = (value: unknown): value is object => isContainer(value) && !Array.isArray(value);

/** Merges maps at every depth. Any other value is replaced. */
export function mergeInto(target: object, change: object): void {
  for (const [key, value] of Object.entries(change) as [string, unknown][]) {
    const own = valueAt(target, [key]);
    if (value === undefined || key === '__proto__') continue;
    if (isMap(own) && isMap(value)) mergeInto(own, value);
    else setAt(target, [key], value);
  }
}

function patchPod(pod: Draft<PodSpec>, patch: Draft<PodSpecPatch>): void {
  const { containers, initContainers, volumes, imagePullSecrets, schedulingGates, ...rest } = patch;
  mergeInto(pod, {
    ...rest,
    // Go leaves an empty list out of a patch, so it replaces nothing.
    tolerations: rest.tolerations?.length ? rest.tolerations : undefined,
    volumes: upsert(pod.volumes, volumes, 'name'),
    imagePullSecrets: upsert(pod.imagePullSecrets, imagePullSecrets, 'name'),
    schedulingGates: upsert(pod.schedulingGates, schedulingGates, 'name'),
  });
  for (const list of ['containers', 'initContainers'] as const) {
    for (const { name, env, volumeMounts, securityContext } of patch[list] ?? []) {
      const container = pod[list]?.find((one) => one.name === name);
      if (!container) continue;
      mergeInto(container, {
        securityContext,
        env: upsert(container.env, env, 'name'),
        volumeMounts: upsert(container.volumeMounts, volumeMounts, 'mountPath'),
      });
    }
  }
}

export const patchesOf = ({ spec }: Pick<TrainJob, 'spec'>) => spec?.runtimePatches ?? [];

export const jobPatchesOf = ({ trainingRuntimeSpec }: RuntimePatch) =>
  trainingRuntimeSpec?.template?.spec?.replicatedJobs ?? [];

/** Changes to a replicated job or a container that the runtime lacks are left out. */
export function applyPatch(jobSet: Draft<JobSetTemplate>, patch: RuntimePatch): void {
  mergeInto(jobSet, draftOf({ metadata: patch.trainingRuntimeSpec?.template?.metadata }));
  for (const { name, template: change = {} } of draftOf(jobPatchesOf(patch))) {
    const job = jobSet.spec.replicatedJobs.find((one) => one.name === name)?.template;
    if (!job) continue;
    const { metadata, spec = {} } = change.spec?.template ?? {};
    mergeInto(job, { metadata: change.metadata, spec: { template: { metadata } } });
    patchPod(job.spec.template.spec, spec);
  }
}
