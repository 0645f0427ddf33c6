import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

/** QEMU's monitor, and the guest's second serial port. */
export const socketsIn = (folder: string) => ({
  monitor: join(folder, 'monitor'),
  sync: join(folder, 'sync'),
});

async function tellQemu(folder: string, commands: string[]): Promise<void> {
  const socket = connect(socketsIn(folder).monitor).resume();
  await once(socket.end(`${commands.join('\n')}\n`), 'close');
}

/**
 * Stops the guest at once. Its files are written out first, as containerd cannot remove a sandbox
 * whose network record was left empty.
 */
export async function powerOff(folder: string): Promise<void> {
  const socket = connect(socketsIn(folder).sync);
  socket.write('\n');
  for await (const line of createInterface({ input: socket })) if (line === 'synced') break;
  socket.destroy();
  await tellQemu(folder, ['stop']);
}

export const powerOn = (folder: string): Promise<void> =>
  tellQemu(folder, ['system_reset', 'cont']);
