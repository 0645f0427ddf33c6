// This operator places nothing by topology, but a Workload that Kueue has placed must stay whole.

interface Domain {
  readonly values: readonly string[];
  readonly count: number;
}

interface Slice {
  readonly domainCount: number;
  readonly valuesPerLevel: readonly {
    readonly universal?: string;
    readonly individual?: {
      readonly prefix?: string;
      readonly suffix?: string;
      readonly roots: readonly string[];
    };
  }[];
  readonly podCounts: { readonly universal?: number; readonly individual?: readonly number[] };
}

export function toSlices({
  domains = [],
  ...rest
}: {
  readonly domains?: readonly Domain[];
}): object {
  const slice: Slice = {
    domainCount: domains.length,
    valuesPerLevel: (domains[0]?.values ?? []).map((_, level) => ({
      individual: { roots: domains.map(({ values }) => values[level] ?? '') },
    })),
    podCounts: { individual: domains.map(({ count }) => count) },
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
  readonly slices?: readonly Slice[];
}): object {
  const domains = slices.flatMap((slice) =>
    Array.from({ length: countOf(slice) }, (_, at): Domain => ({
      values: slice.valuesPerLevel.map(
        ({ universal, individual }) =>
          universal ?? [individual?.prefix, individual?.roots[at], individual?.suffix].join(''),
      ),
      count: slice.podCounts.universal ?? slice.podCounts.individual?.[at] ?? 0,
    })),
  );
  return { ...rest, domains };
}
