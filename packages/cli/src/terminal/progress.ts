import type { Connection } from '@headway-k8s/inspect';
import { createLogUpdate } from 'log-update';
import { canRedraw } from './screen.js';

const QUIET_MS = 1000;
const REDRAW_MS = 200;

/** Shows on a terminal how far a slow read of the cluster has come, and erases that at its end. */
export async function withProgress<T>(
  err: NodeJS.WriteStream,
  { objectsListed }: Pick<Connection, 'objectsListed'>,
  read: Promise<T>,
): Promise<T> {
  if (!canRedraw(err)) return read;
  const live = createLogUpdate(err, { showCursor: true });
  const draw = () => {
    live(`Reading the cluster… ${objectsListed().toLocaleString('en')} objects so far`);
    timer = setTimeout(draw, REDRAW_MS);
  };
  let timer = setTimeout(draw, QUIET_MS);
  try {
    return await read;
  } finally {
    clearTimeout(timer);
    live.clear();
  }
}
