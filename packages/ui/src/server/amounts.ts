// Quantities as numbers, so that the page needs no parser for them.
import { isGpu, ONE } from '@headway-k8s/core';
import { amountOf, type NodeSummary, type QueueNode, type Usage } from '@headway-k8s/inspect';
import type { NodeRoom, Queue, Quota, Room } from '../protocol.js';

const numberOf = (quantity: string) => Number(amountOf(quantity)) / Number(ONE);

function quotaOf({ flavor, resource, used, ...limits }: Usage): Quota {
  const set = Object.entries<string | undefined>(limits).flatMap(([name, quantity]) =>
    quantity === undefined ? [] : [[name, numberOf(quantity)] as const],
  );
  return { ...Object.fromEntries(set), flavor, resource, used: numberOf(used) };
}

export function queueOf({ usage, members, ...queue }: QueueNode): Queue {
  const gpusFirst = usage.toSorted((a, b) => Number(isGpu(b.resource)) - Number(isGpu(a.resource)));
  return { ...queue, usage: gpusFirst.map(quotaOf), members: members.map(queueOf) };
}

export function nodeRoomOf({ resources, ...node }: NodeSummary): NodeRoom {
  const roomIn = (isCounted: (resource: string) => boolean): Room => {
    const counted = Object.entries(resources).filter(([name]) => isCounted(name));
    const total = (part: keyof Room) =>
      counted.reduce((sum, [, one]) => sum + numberOf(one[part]), 0);
    return { allocatable: total('allocatable'), used: total('used'), free: total('free') };
  };
  return {
    ...node,
    gpus: roomIn(isGpu),
    cpus: roomIn((name) => name === 'cpu'),
    memory: roomIn((name) => name === 'memory'),
  };
}
