// How many Pods a spec asks for, and what they add up to.
import type { RayClusterSpec, WorkerGroupSpec } from '@headway-k8s/api';
import { formatQuantity, parseQuantity, type Amounts } from '@headway-k8s/api/internal';
import type { PodSpec } from '@headway-k8s/core';
import { podSpecOf } from './spec.js';

/** A number of replicas of a group. */
export type Measure = (group: WorkerGroupSpec) => number;

export const desiredReplicas: Measure = ({ suspend, replicas = 0, minReplicas, maxReplicas }) =>
  suspend ? 0 : Math.min(Math.max(replicas, minReplicas), maxReplicas);

export const leastReplicas: Measure = ({ minReplicas }) => minReplicas;

export function podCount(group: WorkerGroupSpec, measure: Measure): number {
  return group.suspend ? 0 : Math.max(measure(group), 0) * Math.max(group.numOfHosts ?? 1, 0);
}

export function workerCount(spec: RayClusterSpec, measure: Measure): number {
  const counts = (spec.workerGroupSpecs ?? []).map((group) => podCount(group, measure));
  return Math.min(
    counts.reduce((sum, count) => sum + count, 0),
    2 ** 31 - 1,
  );
}

export type Batch = readonly [spec: PodSpec, count: number];

export function batchesOf(spec: RayClusterSpec, measure: Measure): Batch[] {
  const workers = (spec.workerGroupSpecs ?? []).map((group): Batch => [
    podSpecOf(group),
    podCount(group, measure),
  ]);
  return [[podSpecOf(spec.headGroupSpec), 1], ...workers];
}

/** Each container counts its request, else its limit. Init containers do not count. */
function needsOf(batches: readonly Batch[]) {
  return batches
    .filter(([, count]) => count > 0)
    .flatMap(([{ containers }, count]) =>
      containers
        .flatMap(({ resources }) =>
          Object.entries({ ...resources?.limits, ...resources?.requests }),
        )
        .map(([name, amount]) => ({ name, amount, count })),
    );
}

type Need = ReturnType<typeof needsOf>[number];

/** In the notation of the first. */
function sumOf(needs: readonly Need[]): string {
  const total = needs.reduce(
    (sum, { amount, count }) => sum + (parseQuantity(amount) ?? 0n) * BigInt(count),
    0n,
  );
  return formatQuantity(needs[0]?.name ?? '', total, needs[0]?.amount);
}

/** The sum of the resources that `counts` accepts. */
export function totalOf(batches: readonly Batch[], counts: (resource: string) => boolean): string {
  return sumOf(needsOf(batches).filter(({ name }) => counts(name)));
}

export function amountsOf(batches: readonly Batch[]): Amounts {
  const byName = new Map<string, Need[]>();
  for (const need of needsOf(batches)) {
    const same = byName.get(need.name) ?? [];
    byName.set(need.name, same);
    same.push(need);
  }
  return Object.fromEntries([...byName].map(([name, needs]) => [name, sumOf(needs)]));
}

export function isGpu(resource: string): boolean {
  return /gpu$|^nvidia\.com\/mig-\d+g\.\d+gb$/.test(resource);
}
