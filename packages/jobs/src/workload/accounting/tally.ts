// This folder accounts for the GPU-seconds that a Workload reserves. This file has what is counted.

/** Each reserved GPU is in exactly one of these. */
export const GPU_STATES = ['running', 'starting', 'stalled', 'stopping', 'noPod'] as const;
export type GpuState = (typeof GPU_STATES)[number];

/** What a run that did not get to its end is put down to. */
export const LOSS_CAUSES = ['failure', 'preemption'] as const;
export type LossCause = (typeof LOSS_CAUSES)[number];

/**
 * GPUs or GPU-seconds. A key starts with its quota, `clusterQueue/flavor`, and may go on with
 * `/state`, `/stalled/reason` or `/cause`. None of those names can have a slash.
 */
export type Tally = Readonly<Record<string, number>>;

export const tallyKey = (...parts: readonly string[]): string => parts.join('/');

/** `what` is a state or a cause. */
export function tallyParts(key: string) {
  const [clusterQueue = '', flavor = '', what = '', reason = ''] = key.split('/');
  return { clusterQueue, flavor, what, reason };
}

export function addTo(tally: Record<string, number>, key: string, amount: number): void {
  if (amount > 0) tally[key] = (tally[key] ?? 0) + amount;
}

/** `a + b × factor`, without the keys that come to nothing. */
export function combine(a: Tally, b: Tally, factor = 1): Tally {
  const sum = {};
  for (const key of Object.keys({ ...a, ...b }))
    addTo(sum, key, (a[key] ?? 0) + (b[key] ?? 0) * factor);
  return sum;
}

export const sumOf = (tally: Tally): number =>
  Object.values(tally).reduce((sum, amount) => sum + amount, 0);

/** The counters that the queue operator keeps, and that `headway usage` asks Prometheus about. */
export const GPU_SECONDS = 'headway_gpu_seconds_total';
export const LOST_GPU_SECONDS = 'headway_lost_gpu_seconds_total';
