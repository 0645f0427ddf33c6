import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { TOOL_ENV } from './tools.js';

// The socket is paused, so that the server's first bytes are left for the parent to read.
const DIAL = `
const socket = net.connect({ host: '127.0.0.1', port: Number(process.argv[1]) }).pause();
const leave = () => process.exit();
socket.on('connect', () => process.send('connected', socket, () => process.disconnect()));
socket.on('error', (error) => process.send(error.message, leave));`;

/**
 * Connects to a port on a Pod's loopback. A helper dials inside the Pod's network namespace, and
 * passes the socket back.
 */
export function connectInPod(pausePid: number, port: number): Promise<Socket> {
  const dialler = spawn(
    'nsenter',
    ['-t', String(pausePid), '-n', process.execPath, '-e', DIAL, String(port)],
    { env: TOOL_ENV, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] },
  );
  return new Promise((resolve, reject) => {
    dialler
      .on('error', reject)
      .on('close', () => reject(new Error("cannot enter the Pod's network")));
    dialler.on('message', (message: string, socket) => {
      if (!(socket instanceof Socket)) {
        reject(new Error(`${message}, inside the Pod`));
        return;
      }
      socket.allowHalfOpen = true;
      resolve(socket.setNoDelay().on('error', () => undefined));
    });
  });
}
