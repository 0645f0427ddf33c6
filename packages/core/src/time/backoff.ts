export interface Backoff {
  readonly firstMs: number;
  readonly longestMs: number;
}

export const RETRY: Backoff = { firstMs: 50, longestMs: 60_000 };

/** The delay after this many failures in a row, counting from one. */
export function backoffDelay(failures: number, { firstMs, longestMs }: Backoff = RETRY): number {
  return Math.min(firstMs * 2 ** (failures - 1), longestMs);
}
