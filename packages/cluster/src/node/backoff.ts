const FIRST_SECONDS = 10;
const MAX_BACKOFF_SECONDS = 300;

/** A kubelet waits 10 s after one failure, 20 s after two, and so on. */
export function backoffSeconds(failures: number): number {
  return failures === 0 ? 0 : Math.min(FIRST_SECONDS * 2 ** (failures - 1), MAX_BACKOFF_SECONDS);
}
