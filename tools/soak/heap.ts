// Whether a process's heap is flat. It does no I/O.
export interface HeapSample {
  /** One life of one replica. */
  readonly process: string;
  readonly operator: string;
  readonly isLeading: boolean;
  readonly minute: number;
  /** After a full collection. */
  readonly mebibytes: number;
}

export const MAX_GROWTH_MIB = 1;
const MIN_SAMPLES = 12;

const MIN_STEP_MIB = 0.75;
const MAX_STEPS = 2;

/**
 * A heap steps by about 1 MiB now and then, as when the first renewal loads the certificate library.
 * A step up is no leak, and a step down would hide one. More than a few are left in.
 */
function withoutSteps(samples: HeapSample[]) {
  const steps = samples.map(({ mebibytes }, index) => {
    const change = mebibytes - samples[Math.max(index - 1, 0)].mebibytes;
    return Math.abs(change) >= MIN_STEP_MIB && Math.abs(change) < 2 * MAX_GROWTH_MIB ? change : 0;
  });
  if (steps.filter((step) => step > 0).length > MAX_STEPS) return samples;
  let offset = 0;
  return samples.map((one, index) => ({
    ...one,
    mebibytes: one.mebibytes - (offset += steps[index]),
  }));
}

const floorOf = (samples: HeapSample[]) => Math.min(...samples.map((one) => one.mebibytes));

/**
 * Leading takes more memory than standing by, so a process is judged in the role that it had most.
 * The first quarter is its warm-up, and the floor of the last is compared with that of the second.
 */
function trendOf(all: HeapSample[]) {
  const isLeading = all.filter((one) => one.isLeading).length * 2 >= all.length;
  const samples = withoutSteps(all.filter((one) => one.isLeading === isLeading));
  if (samples.length < MIN_SAMPLES) return [];
  const quarter = (index: number) =>
    samples.slice(...[index, index + 1].map((edge) => Math.round((edge * samples.length) / 4)));
  const floors = [0, 1, 2, 3].map((index) => floorOf(quarter(index)));
  const [{ process, operator, minute }] = samples;
  const minutes = samples.at(-1)!.minute - minute;
  return [{ process, operator, isLeading, minutes, floors, growth: floors[3] - floors[1] }];
}

export function judgeHeaps(samples: HeapSample[], operators: readonly string[]) {
  const processes = [...new Set(samples.map(({ process }) => process))];
  const trends = processes.flatMap((name) =>
    trendOf(samples.filter((one) => one.process === name)),
  );
  const violations = [
    ...trends
      .filter(({ growth }) => growth > MAX_GROWTH_MIB)
      .map(({ process, growth }) => `the heap of ${process} grew by ${growth.toFixed(2)} MiB`),
    ...operators
      .filter((name) => !trends.some(({ operator, isLeading }) => operator === name && isLeading))
      .map((name) => `no ${name} process led for long enough to judge its heap`),
  ];
  return { trends, violations };
}
