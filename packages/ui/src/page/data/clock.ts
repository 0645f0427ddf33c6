// The cluster's time, which its timestamps are closer to than to this machine's.
import { useSyncExternalStore } from 'react';

let skew = 0;

export function setClusterTime(clusterTime: number, localTime: number): void {
  skew = clusterTime - localTime;
}

function everySecond(notify: () => void) {
  const timer = setInterval(notify, 1000);
  return () => clearInterval(timer);
}

/** Renders again only when the text changes. */
export function useTimeText(textAt: (now: number) => string): string {
  return useSyncExternalStore(everySecond, () => textAt(Date.now() + skew));
}
