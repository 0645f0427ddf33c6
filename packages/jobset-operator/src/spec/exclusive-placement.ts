import {
  isLabelKey,
  type Draft,
  type FieldError,
  type Labels,
  type ObjectMeta,
  type ObjectName,
  type PodSpec,
} from '@headway-k8s/core';
import { isIndexed, type DefaultedReplicatedJob, type DefaultedSpec } from './spec.js';

export const EXCLUSIVE_TOPOLOGY = 'alpha.jobset.sigs.k8s.io/exclusive-topology';
export const NODE_SELECTOR_STRATEGY = 'alpha.jobset.sigs.k8s.io/node-selector';

function ownPlacement({ annotations = {} }: ObjectMeta = {}): Labels {
  const { [EXCLUSIVE_TOPOLOGY]: topology, [NODE_SELECTOR_STRATEGY]: strategy } = annotations;
  if (topology === undefined) return {};
  return {
    [EXCLUSIVE_TOPOLOGY]: topology,
    ...(strategy !== undefined && { [NODE_SELECTOR_STRATEGY]: strategy }),
  };
}

export function placementAnnotations(
  jobSet: ObjectMeta,
  { template }: DefaultedReplicatedJob,
): Labels {
  return { ...ownPlacement(jobSet), ...ownPlacement(template.metadata) };
}

/** The Node label whose value a Job's Pods must share, if they follow a leader. */
export function topologyKeyOf({ annotations = {} }: ObjectMeta): string | undefined {
  return NODE_SELECTOR_STRATEGY in annotations ? undefined : annotations[EXCLUSIVE_TOPOLOGY];
}

/**
 * Applies the node-selector strategy, in which the user has labelled and tainted Nodes for each
 * Job.
 */
export function pinToLabelledNodes(job: ObjectName & ObjectMeta, pod: Draft<PodSpec>): void {
  const { name, namespace = '', annotations = {} } = job;
  if (!(EXCLUSIVE_TOPOLOGY in annotations && NODE_SELECTOR_STRATEGY in annotations)) return;
  pod.nodeSelector = {
    ...pod.nodeSelector,
    'alpha.jobset.sigs.k8s.io/namespaced-job': `${namespace}_${name}`,
  };
  pod.tolerations = [
    ...(pod.tolerations ?? []),
    { key: 'alpha.jobset.sigs.k8s.io/no-schedule', operator: 'Exists', effect: 'NoSchedule' },
  ];
}

export function* placementErrors(jobSet: ObjectMeta, spec: DefaultedSpec): Generator<FieldError> {
  for (const [position, replicated] of spec.replicatedJobs.entries()) {
    const key = topologyKeyOf({ annotations: placementAnnotations(jobSet, replicated) });
    if (key === undefined) continue;
    const path = `spec.replicatedJobs[${position}].template`;
    if (!isLabelKey(key)) {
      const isOwn = EXCLUSIVE_TOPOLOGY in ownPlacement(replicated.template.metadata);
      const field = `${isOwn ? `${path}.` : ''}metadata.annotations[${EXCLUSIVE_TOPOLOGY}]`;
      yield { field, message: `"${key}" is not the key of a Node label` };
    }
    if (!isIndexed(replicated)) {
      const message = 'must be Indexed under exclusive placement, in which Pods follow index 0';
      yield { field: `${path}.spec.completionMode`, message };
    }
  }
}
