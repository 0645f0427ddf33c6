// Takes out of a stopped job what admission added to it.
import { QueueGate, TopologyAnnotation, type Workload } from '@headway-k8s/api';
import {
  draftOf,
  sameJson,
  type Draft,
  type KubeObject,
  type PodTemplateSpec,
} from '@headway-k8s/core';
import {
  isContainer,
  podSetNameOf,
  setAt,
  templateAt,
  valueAt,
  type JobKind,
  type PodSetSource,
} from '@headway-k8s/jobs';
import { groupOf } from '../pod-group.js';
import { assignmentOf } from '../../model/workload/assignment.js';
import {
  ADDED_ANNOTATION,
  OWN_LABELS,
  recordOf,
  sameToleration,
  wasStartedUnder,
  WORKLOAD_ANNOTATION,
  type PodSetChanges,
} from './start-record.js';

/**
 * Infers the changes by comparing with the Workload, for a job that Kueue started or that lost its
 * annotation.
 */
function inferred(
  template: PodTemplateSpec,
  source: PodSetSource,
  workloads: readonly Workload[],
): PodSetChanges | undefined {
  const workload = workloads.find((one) => wasStartedUnder(template, one));
  const podSet = workload?.spec?.podSets?.find(({ name }) => name === podSetNameOf(source));
  const original = podSet?.template.spec;
  if (!workload || !original) return undefined;
  const { nodeSelector, tolerations } = template.spec ?? {};
  const { count: granted = podSet.count } = assignmentOf(workload, podSetNameOf(source)) ?? {};
  const was = (source.countPaths ?? []).map(() => podSet.count);
  const isShrunk = podSet.minCount !== undefined && granted < podSet.count;
  return {
    nodeSelector: Object.keys(nodeSelector ?? {}).filter(
      (key) => !Object.hasOwn(original.nodeSelector ?? {}, key),
    ),
    tolerations: (tolerations ?? []).filter(
      (toleration) => !original.tolerations?.some((own) => sameToleration(own, toleration)),
    ),
    annotations:
      podSet.topologyRequest?.unconstrained === undefined ? [TopologyAnnotation.unconstrained] : [],
    gates: [QueueGate.topology],
    size: isShrunk ? { granted, was } : undefined,
  };
}

/** Removes keys from a map. A map left empty is removed too, as admission created it. */
function without(map: Record<string, string> | undefined, keys: readonly string[]) {
  const all = Object.entries(map ?? {});
  const kept = all.filter(([key]) => !keys.includes(key));
  if (kept.length === all.length) return map;
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function takeFrom(template: Draft<PodTemplateSpec>, added: PodSetChanges): void {
  const { metadata, spec } = template;
  const { labels = [], annotations = [] } = added;
  // A user's edit may have left any value in `metadata` or `spec`.
  if (isContainer(metadata)) {
    metadata.labels = without(metadata.labels, [...OWN_LABELS, ...labels]);
    metadata.annotations = without(metadata.annotations, [WORKLOAD_ANNOTATION, ...annotations]);
    if (sameJson(metadata, {})) delete template.metadata;
  }
  if (!isContainer(spec)) return;
  spec.nodeSelector = without(spec.nodeSelector, added.nodeSelector);
  if (added.gates && Array.isArray(spec.schedulingGates)) {
    const gates = spec.schedulingGates.filter(
      (gate) => !added.gates?.some((name) => sameJson(gate, { name })),
    );
    spec.schedulingGates = gates.length > 0 ? gates : undefined;
  }
  if (added.tolerations.length === 0 || !Array.isArray(spec.tolerations)) return;
  const kept = spec.tolerations.filter((own) => !added.tolerations.some((t) => sameJson(t, own)));
  spec.tolerations = kept.length > 0 ? kept : undefined;
}

/** Undoes one pod set's changes, but keeps what the job's owner has edited since the start. */
function undo(job: Draft<KubeObject>, source: PodSetSource, added: PodSetChanges): void {
  const template = templateAt(job, source) as Draft<PodTemplateSpec>;
  takeFrom(template, added);
  if (added.template && sameJson(template, source.implied)) setAt(job, source.path, undefined);
  // Anyone can edit the record, so its size counts only for a job that may be started smaller.
  if (source.minCount === undefined) return;
  source.countPaths?.forEach((path, index) => {
    const was = added.size?.was[index];
    if (was !== undefined && valueAt(job, path) === added.size?.granted) setAt(job, path, was);
  });
}

/** The job as it was before it was started. It is the same object if there is nothing to undo. */
export function restored(
  jobKind: JobKind,
  started: KubeObject,
  workloads: readonly Workload[],
): KubeObject {
  if (groupOf(started)) return started;
  const { rendering } = jobKind;
  const job = rendering?.withoutAdmission?.(started) ?? started;
  const record = recordOf(job);
  const steps = (rendering?.withoutAdmission ? [] : jobKind.podSets(job)).flatMap((source) => {
    const template = templateAt(job, source);
    const added =
      template && (record.get(podSetNameOf(source)) ?? inferred(template, source, workloads));
    return added ? [{ source, added }] : [];
  });
  if (steps.length === 0 && job.metadata.annotations?.[ADDED_ANNOTATION] === undefined) return job;

  const draft = draftOf(job);
  for (const { source, added } of steps) undo(draft, source, added);
  draft.metadata.annotations = without(draft.metadata.annotations, [ADDED_ANNOTATION]);
  return draft;
}
