import { Workload } from '@headway-k8s/api';
import { patch, type Write } from '@headway-k8s/core';
import { setAt } from '@headway-k8s/jobs';

/** The Nodes that the stall policy keeps a job off, copied to its Workload for the scheduler. */
const AVOIDED_NODES = 'headway.dev/avoided-nodes';

export function avoidedNodesOf({ metadata }: Workload): string[] {
  return metadata.annotations?.[AVOIDED_NODES]?.split(',') ?? [];
}

export function setAvoidedNodes(workload: Workload, nodes: readonly string[]): Write[] {
  if (nodes.join() === avoidedNodesOf(workload).join()) return [];
  const path = ['metadata', 'annotations', AVOIDED_NODES];
  return [patch(Workload, workload, (draft) => setAt(draft, path, nodes.join() || undefined))];
}
