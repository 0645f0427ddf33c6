// Keeps the Pods of a job that was retried or has restarted off the Nodes at fault.
import type { Write } from '../../decision/plan.js';
import type { Pod, PodSpec } from '../../objects/built-in-kinds.js';
import { draftOf, type Draft, type KubeObject } from '../../objects/object.js';
import { stallRecordOf, type StallRecord } from './record.js';

const TOPOLOGY_GATE = 'kueue.x-k8s.io/topology';

/** Whether a Pod names its one Node. To keep it off that Node would keep it from running. */
export const isPinned = ({ nodeSelector }: PodSpec): boolean =>
  nodeSelector?.['kubernetes.io/hostname'] !== undefined;

/** Whether it was its queue that chose a Pod's Node, and so can choose another. */
export const isPlacedByQueue = ({ metadata: { annotations = {} } }: Pod): boolean =>
  Object.keys(annotations).some((key) => key.startsWith('kueue.x-k8s.io/podset-'));

/** The Nodes that a job's Pods have been kept off since its last retry or failure, and when that was. */
export function retryAvoidanceOf(
  job: KubeObject,
): { readonly nodes: readonly string[]; readonly at: number } | undefined {
  const { avoid, action, keepOff, fault } = stallRecordOf(job);
  const nodes = [...new Set([...(avoid ?? []), ...(keepOff?.nodes ?? [])])];
  const at = Math.max((avoid && action?.at) ?? 0, (keepOff && fault?.at) ?? 0);
  return nodes.length > 0 ? { nodes, at } : undefined;
}

/** A `matchFields` requirement takes only one name, so each Node gets its own. */
const otherThan = (nodes: readonly string[]) =>
  nodes.map((node) => ({ key: 'metadata.name', operator: 'NotIn', values: [node] }));

const nodeAffinityOf = (spec: Draft<PodSpec>) => ((spec.affinity ??= {}).nodeAffinity ??= {});

function avoidNodes(spec: Draft<PodSpec>, { avoid = [], keepOff }: StallRecord): void {
  // Leave a pinned Pod alone, since its kubelet would refuse an affinity that excludes it.
  if (spec.nodeName || isPinned(spec)) return;
  // A queue that places a Pod keeps it off the Nodes that it failed on, unless there are no others.
  const failed = spec.schedulingGates?.some(({ name }) => name === TOPOLOGY_GATE)
    ? undefined
    : keepOff;
  if (failed) {
    const preference = { matchFields: otherThan(failed.nodes) };
    (nodeAffinityOf(spec).preferredDuringSchedulingIgnoredDuringExecution ??= []).push({
      weight: 100,
      preference,
    });
  }
  const others = otherThan([...new Set([...avoid, ...(failed?.required ?? [])])]);
  if (others.length === 0) return;
  const { nodeSelectorTerms } = (nodeAffinityOf(
    spec,
  ).requiredDuringSchedulingIgnoredDuringExecution ??= {
    nodeSelectorTerms: [{}],
  });
  for (const term of nodeSelectorTerms) term.matchFields = [...(term.matchFields ?? []), ...others];
}

/** Finds the Pod specs in a manifest of any kind. */
function* podSpecsIn(value: unknown): Generator<Draft<PodSpec>> {
  if (typeof value !== 'object' || value === null) return;
  if ('containers' in value && Array.isArray(value.containers)) yield value as Draft<PodSpec>;
  else for (const part of Object.values(value)) yield* podSpecsIn(part);
}

export function* avoidingNodes(record: StallRecord, writes: Iterable<Write>): Generator<Write> {
  for (const write of writes) {
    if (write.verb !== 'create' || !(record.avoid ?? record.keepOff)) {
      yield write;
      continue;
    }
    const manifest = draftOf(write.manifest);
    for (const spec of podSpecsIn(manifest)) avoidNodes(spec, record);
    yield { ...write, manifest };
  }
}
