/** The release whose behaviour this operator has. */
export const KUBERAY_VERSION = 'v1.7.0';

function numbersOf(version: string): number[] | undefined {
  return /^\s*v?(\d+(?:\.\d+)+)/.exec(version)?.[1]?.split('.').map(Number);
}

/**
 * Compares versions, ignoring a suffix such as `-py311`. False for a missing version, or `nightly`.
 */
export function isAtLeast(version: string | undefined, minVersion: string): boolean {
  const given = numbersOf(version ?? '');
  if (!given) return false;
  const differences = (numbersOf(minVersion) ?? []).map((part, at) => (given[at] ?? 0) - part);
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}
