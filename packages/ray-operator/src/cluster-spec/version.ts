/** The release whose behaviour this operator has. */
export const KUBERAY_VERSION = 'v1.7.0';

function numbersOf(version: string): number[] | undefined {
  return /^\s*v?(\d+(?:\.\d+)+)/.exec(version)?.[1]?.split('.').map(Number);
}

/** A suffix such as `-py311` is ignored. A missing version, or `nightly`, is not at least any. */
export function isAtLeast(version: string | undefined, minVersion: string): boolean {
  const given = numbersOf(version ?? '');
  if (!given) return false;
  const differences = (numbersOf(minVersion) ?? []).map((part, at) => (given[at] ?? 0) - part);
  return (differences.find((difference) => difference !== 0) ?? 0) >= 0;
}
