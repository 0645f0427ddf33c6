// Kueue's naming, and the label that it puts on every series.
import type { Announcement, Gauge, KubeObject, Labels } from '@headway-k8s/core';

/** The role is fixed, as only the leader reports these series. */
const ROLE = { replica_role: 'leader' };

const doubling = (length: number) => [
  1,
  ...Array.from({ length: length - 1 }, (_, index) => 2.5 * 2 ** index),
];
const BUCKETS = doubling(14);
export const LONG_BUCKETS = doubling(16);

export function counter(shortName: string, help: string) {
  const name = `kueue_${shortName}`;
  return (labels: Labels): Announcement => ({
    counter: name,
    help,
    labels: { ...labels, ...ROLE },
  });
}

export function histogram(shortName: string, help: string, buckets = BUCKETS) {
  const name = `kueue_${shortName}`;
  return (labels: Labels, value: number): Announcement => ({
    histogram: name,
    help,
    buckets,
    labels: { ...labels, ...ROLE },
    value,
  });
}

export function gauge<T extends KubeObject>(own: Gauge<T>): Gauge<T> {
  return {
    name: `kueue_${own.name}`,
    help: own.help,
    labels: [...own.labels, ...Object.keys(ROLE)],
    *read(object) {
      for (const [labels, value] of own.read(object)) yield [{ ...labels, ...ROLE }, value];
    },
  };
}
