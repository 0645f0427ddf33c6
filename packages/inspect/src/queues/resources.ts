// Which of a queue's resources are worth a row.
import { isGpu } from '@headway-k8s/core';
import { amountOf, type Usage } from './amounts.js';
import type { QueueNode } from './tree.js';

/** `all`, `gpu` for GPUs of any vendor, or the name of one resource. */
export type ResourceChoice = string;

const hasRunOut = ({ used, quota }: Usage) =>
  quota !== undefined && amountOf(used) > 0n && amountOf(used) >= amountOf(quota);

function chosen(usage: readonly Usage[], choice: ResourceChoice | undefined): readonly Usage[] {
  const gpus = usage.filter(({ resource }) => isGpu(resource));
  if (choice === 'gpu') return gpus;
  if (choice === 'all' || (!choice && gpus.length === 0)) return usage;
  return usage.filter((one) =>
    choice ? one.resource === choice : gpus.includes(one) || hasRunOut(one),
  );
}

/** With no choice, a queue that has GPUs shows those and whatever else has run out. */
export function withResources(
  nodes: readonly QueueNode[],
  choice: ResourceChoice | undefined,
): QueueNode[] {
  return nodes.map((node) => ({
    ...node,
    usage: chosen(node.usage, choice),
    members: withResources(node.members, choice),
  }));
}
