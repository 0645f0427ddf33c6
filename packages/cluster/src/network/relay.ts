import { connect, type Socket } from 'node:net';

/** Joins an accepted connection to a new one. */
export function relay(incoming: Socket, host: string, port: number): void {
  const outgoing = connect({ host, port, noDelay: true, allowHalfOpen: true });
  incoming.allowHalfOpen = true;
  incoming.setNoDelay();
  incoming.on('error', () => outgoing.destroy()).pipe(outgoing);
  outgoing.on('error', () => incoming.destroy()).pipe(incoming);
}
