// This folder applies an admission to a job's Pod templates and takes it out again, as Kueue's
// pkg/podset does. This file applies it.
import {
  QueueGate,
  QueueLabel,
  ResourceFlavor,
  type Workload,
  QueueAnnotation,
  TopologyAnnotation,
} from '@headway-k8s/api';
import {
  draftOf,
  isDnsLabel,
  isLabelValue,
  type Draft,
  type KubeObject,
  type Labels,
  type Pod,
  type PodTemplateSpec,
  type Toleration,
  type View,
} from '@headway-k8s/core';
import {
  podSetNameOf,
  podsNeeded,
  replacedNameOf,
  setAt,
  templateAt,
  valueAt,
  type JobKind,
  type PodSetSource,
} from '@headway-k8s/jobs';
import { isElastic } from '../elastic.js';
import {
  ADDED_ANNOTATION,
  sameToleration,
  WORKLOAD_ANNOTATION,
  type PodSetChanges,
} from './start-record.js';
import { assignmentOf, type Assignment } from '../../model/workload/assignment.js';
import { readTopologyRequest } from '../../model/topology/request.js';

type TemplateDraft = Draft<PodTemplateSpec>;

interface PodSetInfo {
  /** The ResourceFlavor or AdmissionCheck that asks for these, for messages. */
  readonly from: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly nodeSelector?: Labels;
  readonly tolerations?: readonly Toleration[];
}

const MAPS = [
  ['metadata', 'labels'],
  ['metadata', 'annotations'],
  ['spec', 'nodeSelector'],
] as const;

/** The number of Pods that a pod set is limited to, if it was only partially admitted. */
export function partialCount(workload: Workload, source: PodSetSource): number | undefined {
  const podSet = workload.spec?.podSets?.find(({ name }) => name === podSetNameOf(source));
  const granted = assignmentOf(workload, podSetNameOf(source))?.count;
  if (podSet?.minCount === undefined || granted === undefined) return undefined;
  return granted < podsNeeded(workload, podSet) ? granted : undefined;
}

function answersFor(workload: Workload, podSet: string): PodSetInfo[] {
  return (workload.status?.admissionChecks ?? []).flatMap(({ name, podSetUpdates = [] }) =>
    podSetUpdates
      .filter((update) => update.name === podSet)
      .map((update) => ({ ...update, from: `AdmissionCheck ${name}` })),
  );
}

function podSetInfosFor(
  workload: Workload,
  assignment: Assignment,
  answers: readonly PodSetInfo[],
  view: View,
): PodSetInfo[] | string {
  const infos: PodSetInfo[] = [];
  for (const name of [...new Set(Object.values(assignment.flavors ?? {}))].sort()) {
    const flavor = view.get(ResourceFlavor, { name });
    if (!flavor) return `ResourceFlavor ${name} no longer exists`;
    const { nodeLabels: nodeSelector, tolerations } = flavor.spec ?? {};
    infos.push({ from: `ResourceFlavor ${name}`, nodeSelector, tolerations });
  }
  // Kueue, and the stall policy, tell a Pod that the queue places by such an annotation.
  const podSet = workload.spec?.podSets?.find(({ name }) => name === assignment.name);
  const isImplied = assignment.topologyAssignment && !readTopologyRequest(podSet?.topologyRequest);
  if (isImplied && !podSet?.template.metadata?.annotations?.[TopologyAnnotation.unconstrained])
    infos.push({
      from: 'its Topology',
      annotations: { [TopologyAnnotation.unconstrained]: 'true' },
    });
  return [...infos, ...answers];
}

function addTo(template: TemplateDraft, infos: readonly PodSetInfo[]): PodSetChanges | string {
  const added: PodSetChanges = { nodeSelector: [], tolerations: [] };
  for (const info of infos) {
    for (const [part, map] of MAPS) {
      for (const [key, value] of Object.entries(info[map] ?? {})) {
        const own = valueAt(template, [part, map, key]);
        if (own === undefined) (added[map] ??= []).push(key);
        else if (own !== value)
          return `${info.from} has ${key}=${value}, which contradicts its ${map}`;
        setAt(template, [part, map, key], value);
      }
    }
    for (const toleration of info.tolerations ?? []) {
      const tolerations = template.spec?.tolerations ?? [];
      if (tolerations.some((own) => sameToleration(own, toleration))) continue;
      setAt(template, ['spec', 'tolerations'], [...tolerations, toleration]);
      added.tolerations.push(toleration);
    }
  }
  return added;
}

function addQueueMetadata(template: TemplateDraft, podSet: string, workload: Workload): void {
  const { clusterQueue = '' } = workload.status?.admission ?? {};
  const { queueName = '' } = workload.spec ?? {};
  const { name, annotations } = workload.metadata;
  const metadata = (template.metadata ??= {});
  metadata.annotations = {
    ...metadata.annotations,
    [WORKLOAD_ANNOTATION]: annotations?.[QueueAnnotation.sliceName] ?? name,
  };
  metadata.labels = {
    ...metadata.labels,
    [QueueLabel.podSet]: podSet,
    ...(isLabelValue(queueName) && { [QueueLabel.localQueueName]: queueName }),
    ...(isDnsLabel(clusterQueue) && { [QueueLabel.clusterQueueName]: clusterQueue }),
  };
}

/** Adds only the selectors and tolerations of a pod set's flavors, as far as they agree with a template. */
export function addFlavors(
  template: TemplateDraft,
  podSet: string,
  workload: Workload,
  view: View,
): void {
  const assignment = assignmentOf(workload, podSet);
  const infos = assignment ? podSetInfosFor(workload, assignment, [], view) : [];
  if (typeof infos !== 'string') addTo(template, infos);
}

/** Adds a pod set's flavors to one gated Pod. Returns why not, as the end of a sentence. */
export function admitPod(
  pod: Draft<Pod>,
  podSet: string,
  workload: Workload,
  view: View,
): string | undefined {
  const assignment = assignmentOf(workload, podSet);
  const answers = answersFor(workload, podSet);
  const infos = assignment ? podSetInfosFor(workload, assignment, answers, view) : [];
  // Kueue puts the answers of a first slice's checks on the job's template.
  const isLaterSlice = replacedNameOf(workload) !== undefined;
  for (const key of isLaterSlice && typeof infos !== 'string'
    ? infos.flatMap(({ annotations = {} }) => Object.keys(annotations))
    : [])
    Reflect.deleteProperty(pod.metadata.annotations ?? {}, key);
  const added = typeof infos === 'string' ? infos : addTo(pod, infos);
  if (typeof added === 'string') return `cannot be started, as ${added}`;
  addQueueMetadata(pod, podSet, workload);
  return undefined;
}

/** Adds a scheduling gate. Returns whether the template lacked it. */
function addGate(template: TemplateDraft, name: string): boolean {
  const gates = template.spec?.schedulingGates ?? [];
  if (gates.some((gate) => gate.name === name)) return false;
  setAt(template, ['spec', 'schedulingGates'], [...gates, { name }]);
  return true;
}

function shrink(
  job: Draft<KubeObject>,
  source: PodSetSource,
  workload: Workload,
): PodSetChanges['size'] {
  const granted = partialCount(workload, source);
  const paths = source.countPaths ?? [];
  if (granted === undefined) return undefined;
  const was = paths.map((path) => Number(valueAt(job, path)));
  for (const path of paths) setAt(job, path, granted);
  return { granted, was };
}

/** Adds a Workload's flavors and counts to its job. Returns the reason if that cannot be done. */
export function applyAdmission(
  jobKind: JobKind,
  job: Draft<KubeObject>,
  workload: Workload,
  view: View,
): string | undefined {
  const record = new Map<string, PodSetChanges>();
  for (const source of jobKind.podSets(job)) {
    const name = podSetNameOf(source);
    const assignment = assignmentOf(workload, name);
    if (!assignment) return `pod set ${name} was assigned nothing`;
    const written = templateAt(job, source);
    const template = draftOf(written ?? source.implied ?? {});
    // Each slice gets answers of its own from the checks, so they go on single Pods and not on the template.
    const answers = isElastic({ jobKind, job }) ? [] : answersFor(workload, name);
    const infos = podSetInfosFor(workload, assignment, answers, view);
    const added = typeof infos === 'string' ? infos : addTo(template, infos);
    if (typeof added === 'string') return `in pod set ${name}, ${added}`;

    addQueueMetadata(template, name, workload);
    setAt(template, ['metadata', 'labels', QueueLabel.podJobUid], job.metadata.uid);
    const wanted = [
      isElastic({ jobKind, job }) ? QueueGate.elastic : [],
      assignment.topologyAssignment ? QueueGate.topology : [],
    ].flat();
    const gates = wanted.filter((gate) => addGate(template, gate));
    setAt(job, source.path, template);
    const size = shrink(job, source, workload);
    record.set(name, {
      ...added,
      size,
      gates: gates.length > 0 ? gates : undefined,
      template: written ? undefined : true,
    });
  }
  jobKind.rendering?.storeAdmission?.(job);
  (job.metadata.annotations ??= {})[ADDED_ANNOTATION] = JSON.stringify(Object.fromEntries(record));
  return undefined;
}
