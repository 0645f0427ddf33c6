// Keeps the Pods of a job that was retried off the Nodes at fault.
import type { Write } from '../../decision/plan.js';
import type { PodSpec } from '../../objects/built-in-kinds.js';
import { draftOf, type Draft } from '../../objects/object.js';

/** Whether a Pod names its one Node. To keep it off that Node would keep it from running. */
export const isPinned = ({ nodeSelector }: PodSpec): boolean =>
  nodeSelector?.['kubernetes.io/hostname'] !== undefined;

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
