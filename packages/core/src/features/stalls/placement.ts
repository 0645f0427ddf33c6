// Keeps the Pods of a job that was retried off the Nodes at fault.
import type { Write } from '../../decision/plan.js';
import type { Pod, PodSpec } from '../../objects/built-in-kinds.js';
import { draftOf, type Draft, type KubeObject } from '../../objects/object.js';
import { stallRecordOf } from './record.js';

/** Whether a Pod names its one Node. To keep it off that Node would keep it from running. */
export const isPinned = ({ nodeSelector }: PodSpec): boolean =>
  nodeSelector?.['kubernetes.io/hostname'] !== undefined;

/** Whether it was its queue that chose a Pod's Node, and so can choose another. */
export const isPlacedByQueue = ({ metadata: { annotations = {} } }: Pod): boolean =>
  Object.keys(annotations).some((key) => key.startsWith('kueue.x-k8s.io/podset-'));

/** The Nodes that a job's Pods have been kept off since its last retry, and when that was. */
export function retryAvoidanceOf(
  job: KubeObject,
): { readonly nodes: readonly string[]; readonly at: number } | undefined {
  const { avoid: nodes, action } = stallRecordOf(job);
  return nodes && action && { nodes, at: action.at };
}

function avoidNodes(spec: Draft<PodSpec>, nodes: readonly string[]): void {
  // Leave a pinned Pod alone, since its kubelet would refuse an affinity that excludes it.
  if (spec.nodeName || isPinned(spec)) return;
  const affinity = ((spec.affinity ??= {}).nodeAffinity ??= {});
  const { nodeSelectorTerms } = (affinity.requiredDuringSchedulingIgnoredDuringExecution ??= {
    nodeSelectorTerms: [{}],
  });
  // A `matchFields` requirement takes only one name, so each Node gets its own.
  const others = nodes.map((node) => ({ key: 'metadata.name', operator: 'NotIn', values: [node] }));
  for (const term of nodeSelectorTerms) term.matchFields = [...(term.matchFields ?? []), ...others];
}

/** Finds the Pod specs in a manifest of any kind. */
function* podSpecsIn(value: unknown): Generator<Draft<PodSpec>> {
  if (typeof value !== 'object' || value === null) return;
  if ('containers' in value && Array.isArray(value.containers)) yield value as Draft<PodSpec>;
  else for (const part of Object.values(value)) yield* podSpecsIn(part);
}

export function* avoidingNodes(
  nodes: readonly string[],
  writes: Iterable<Write>,
): Generator<Write> {
  for (const write of writes) {
    if (write.verb !== 'create') {
      yield write;
      continue;
    }
    const manifest = draftOf(write.manifest);
    for (const spec of podSpecsIn(manifest)) avoidNodes(spec, nodes);
    yield { ...write, manifest };
  }
}
