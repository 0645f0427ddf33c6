// `QueueNode` is the shape of `-o json`, which docs/inspecting.md promises.
import type { ClusterQueue, Cohort, LocalQueue } from '@headway-k8s/api';
import { byName, findCondition, keyOf, publishedWaits } from '@headway-k8s/core';
import { sumQuota, usageOf, type QuotaTotals, type Usage } from './amounts.js';

export interface Trouble {
  readonly reason: string;
  readonly message: string;
}

export interface QueueNode {
  readonly kind: 'Cohort' | 'ClusterQueue' | 'LocalQueue';
  readonly namespace?: string;
  readonly name: string;
  readonly pending?: number;
  readonly admitted?: number;
  readonly trouble?: Trouble;
  readonly usage: readonly Usage[];
  readonly members: readonly QueueNode[];
}

export interface Queues {
  readonly cohorts: readonly Cohort[];
  readonly clusterQueues: readonly ClusterQueue[];
  readonly localQueues: readonly LocalQueue[];
  /** Unless all ClusterQueues were listed, a cohort has no totals and none is known to be missing. */
  readonly isWhole: boolean;
}

interface Branch {
  readonly node: QueueNode;
  readonly totals: readonly QuotaTotals[];
}

const NO_STATUS = { reason: 'NoStatus', message: 'No queue operator has reported on it.' };
const MISSING = { reason: 'NotFound', message: 'It does not exist.' };
const HIDDEN = { reason: 'NotVisible', message: 'Its quota could not be read.' };
const RING = { reason: 'CohortCycle', message: 'It is its own ancestor.' };

function stateOf(queue: ClusterQueue | LocalQueue) {
  const { conditions, pendingWorkloads: pending, admittedWorkloads: admitted } = queue.status ?? {};
  const active = findCondition(conditions, 'Active');
  const found = active?.status === 'True' ? publishedWaits(queue)[0] : (active ?? NO_STATUS);
  return { pending, admitted, trouble: troubleFrom(found) };
}

const troubleFrom = (found: Trouble | undefined) =>
  found && { reason: found.reason, message: found.message };

function localNode(queue: LocalQueue): QueueNode {
  const { namespace, name } = queue.metadata;
  const usage = sumQuota([], queue.status?.flavorsReservation).map((sums) => {
    const { flavor, resource, used } = usageOf(sums, false);
    return { flavor, resource, used };
  });
  return { kind: 'LocalQueue', namespace, name, ...stateOf(queue), usage, members: [] };
}

function grouped<T>(items: readonly T[], keyFor: (item: T) => string | undefined) {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyFor(item) ?? '';
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Cohorts first, then the ClusterQueues that are in none, then those that could not be found. */
export function treeOf({ cohorts, clusterQueues, localQueues, isWhole }: Queues): QueueNode[] {
  const locals = grouped(
    localQueues.toSorted((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1)),
    ({ spec }) => spec?.clusterQueue,
  );
  const queuesIn = grouped(clusterQueues.toSorted(byName), ({ spec }) => spec?.cohortName);
  const cohortNamed = new Map(cohorts.map((cohort) => [cohort.metadata.name, cohort]));
  const parentOf = (name: string) => cohortNamed.get(name)?.spec?.parentName;
  // A cohort exists as soon as something names it, with or without a Cohort object.
  const names = [...cohortNamed.keys()].flatMap((name) => [name, parentOf(name) ?? '']);
  const allCohorts = [...new Set([...names, ...queuesIn.keys()])].filter(Boolean).sort();
  const cohortsIn = grouped(allCohorts, parentOf);
  const localsOf = (name: string) => (locals.get(name) ?? []).map(localNode);

  const queueBranch = (queue: ClusterQueue): Branch => {
    const { metadata, spec, status } = queue;
    const totals = sumQuota(spec?.resourceGroups, status?.flavorsReservation);
    const usage = totals.map((sums) => usageOf(sums, !!spec?.cohortName));
    const name = metadata.name;
    const members = localsOf(metadata.name);
    return { node: { kind: 'ClusterQueue', name, ...stateOf(queue), usage, members }, totals };
  };

  const placed = new Set<string>();
  const cohortBranch = (name: string, trouble?: Trouble): Branch => {
    placed.add(name);
    const cohort = cohortNamed.get(name);
    const below = [
      ...(cohortsIn.get(name) ?? []).flatMap((one) => (placed.has(one) ? [] : cohortBranch(one))),
      ...(queuesIn.get(name) ?? []).map(queueBranch),
    ];
    const members = below.map(({ node }) => node);
    const count = (what: 'pending' | 'admitted') =>
      isWhole ? members.reduce((sum, member) => sum + (member[what] ?? 0), 0) : undefined;
    const theirs = below.flatMap((branch) => branch.totals);
    const totals = isWhole ? sumQuota(cohort?.spec?.resourceGroups, [], theirs) : [];
    const node: QueueNode = {
      kind: 'Cohort',
      name,
      pending: count('pending'),
      admitted: count('admitted'),
      trouble: trouble ?? troubleFrom(cohort && publishedWaits(cohort)[0]),
      usage: totals.map((sums) => usageOf(sums, !!parentOf(name))),
      members,
    };
    return { node, totals };
  };
  const isInRing = (name: string) => {
    let above = parentOf(name);
    for (let steps = cohorts.length; above && above !== name && steps > 0; steps--)
      above = parentOf(above);
    return above === name;
  };

  const known = new Set(clusterQueues.map(({ metadata }) => metadata.name));
  const unknown = [...locals.keys()].filter((name) => name && !known.has(name)).sort();
  const branches = [
    ...(cohortsIn.get('') ?? []).map((name) => cohortBranch(name)),
    ...allCohorts.flatMap((name) =>
      !placed.has(name) && isInRing(name) ? cohortBranch(name, RING) : [],
    ),
    ...(queuesIn.get('') ?? []).map(queueBranch),
  ];
  return [
    ...branches.map(({ node }) => node),
    ...unknown.map((name): QueueNode => {
      const trouble = isWhole ? MISSING : HIDDEN;
      return { kind: 'ClusterQueue', name, trouble, usage: [], members: localsOf(name) };
    }),
    ...localsOf(''),
  ];
}
