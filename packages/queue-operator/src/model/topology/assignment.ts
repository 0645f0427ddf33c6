// Where a pod set's Pods are to run. v1beta1 lists its domains, and v1beta2 packs them into slices.
import type { Admission } from '@headway-k8s/jobs';

export const HOSTNAME = 'kubernetes.io/hostname';

export interface DomainCount {
  /** One for each of the assignment's levels. */
  readonly values: readonly string[];
  readonly count: number;
}

export interface TopologyAssignment {
  /** All the levels of the Topology, or the hostname alone if that is its lowest. */
  readonly levels: readonly string[];
  /** In order of rank. */
  readonly domains: readonly DomainCount[];
}

interface LevelValues {
  readonly universal?: string;
  readonly individual?: {
    readonly prefix?: string;
    readonly suffix?: string;
    readonly roots: readonly string[];
  };
}

interface Slice {
  readonly domainCount: number;
  readonly valuesPerLevel: readonly LevelValues[];
  readonly podCounts: { readonly universal?: number; readonly individual?: readonly number[] };
}

type PodSetAssignment = Admission['podSetAssignments'][number];

const isUniform = (all: readonly unknown[]) => all.every((one) => one === all[0]);

/** Stores once what all the values begin and end with. */
function packed(values: readonly string[]): LevelValues {
  const [first = ''] = values;
  if (isUniform(values)) return { universal: first };
  const shortest = values.reduce((least, { length }) => Math.min(least, length), Infinity);
  const sharedLength = (most: number, indexOf: (step: number) => number) => {
    let length = 0;
    while (length < most && isUniform(values.map((value) => value.at(indexOf(length))))) length++;
    return length;
  };
  const end = sharedLength(shortest, (step) => -1 - step);
  const start = sharedLength(shortest - end, (step) => step);
  return {
    individual: {
      ...(start > 0 && { prefix: first.slice(0, start) }),
      ...(end > 0 && { suffix: first.slice(-end) }),
      roots: values.map((value) => value.slice(start, value.length - end)),
    },
  };
}

export function toSlices({ domains = [], ...rest }: Partial<TopologyAssignment>): object {
  const counts = domains.map(({ count }) => count);
  const slice: Slice = {
    domainCount: domains.length,
    valuesPerLevel: (domains[0]?.values ?? []).map((_, level) =>
      packed(domains.map(({ values }) => values[level] ?? '')),
    ),
    podCounts: isUniform(counts) ? { universal: counts[0] } : { individual: counts },
  };
  return { ...rest, slices: domains.length > 0 ? [slice] : [] };
}

/**
 * The number of domains, which some level must list one by one. An unchecked `domainCount` could be
 * billions.
 */
function countOf({ domainCount, valuesPerLevel }: Slice): number {
  const isBacked = valuesPerLevel.some(
    ({ individual }) => individual?.roots.length === domainCount,
  );
  if (domainCount <= 1 || isBacked) return domainCount;
  throw new Error(`a topologyAssignment has no values for its domainCount of ${domainCount}`);
}

export function toDomains({
  slices = [],
  ...rest
}: {
  readonly levels?: readonly string[];
  readonly slices?: readonly Slice[];
}) {
  const domains = slices.flatMap((slice) =>
    Array.from({ length: countOf(slice) }, (_, at): DomainCount => ({
      values: slice.valuesPerLevel.map(
        ({ universal, individual }) =>
          universal ?? [individual?.prefix, individual?.roots[at], individual?.suffix].join(''),
      ),
      count: slice.podCounts.universal ?? slice.podCounts.individual?.[at] ?? 0,
    })),
  );
  return { ...rest, domains };
}

const unpacked = new WeakMap<object, TopologyAssignment>();

/** The CRD stores it unchecked, and an index must not throw. So a malformed one places no Pod. */
function unpack(stored: object): TopologyAssignment {
  try {
    const { levels, domains } = toDomains(stored) as TopologyAssignment;
    return { levels: levels.map(String), domains: domains.filter(({ count }) => count > 0) };
  } catch {
    return { levels: [HOSTNAME], domains: [] };
  }
}

export function topologyAssignmentOf({
  topologyAssignment: stored,
}: Partial<PodSetAssignment> = {}): TopologyAssignment | undefined {
  if (stored && !unpacked.has(stored)) unpacked.set(stored, unpack(stored));
  return stored && unpacked.get(stored);
}

export const isByHost = ({ levels }: Pick<TopologyAssignment, 'levels'>) =>
  levels.at(-1) === HOSTNAME;

export const hostOf = ({ values }: DomainCount) => values.at(-1) ?? '';

export const podsIn = (domains: readonly DomainCount[]) =>
  domains.reduce((total, { count }) => total + count, 0);

/** Whether a pod set is to be placed once the cluster autoscaler has added its Nodes. */
export const isDelayed = ({ delayedTopologyRequest }: PodSetAssignment) =>
  delayedTopologyRequest === 'Pending';
