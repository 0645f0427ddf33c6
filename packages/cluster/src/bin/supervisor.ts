// The supervisor process. `startCluster` starts it and sends it commands over Node's IPC channel.
// It exits when that channel closes.
import { createLogger, messageOf } from '@headway-k8s/core/internal';
import { ChildProcesses } from '../control-plane/child-processes.js';
import type { Call, Report } from '../supervisor-protocol.js';
import { Supervisor } from '../supervisor/supervisor.js';

if (!process.send) {
  console.error('This program is started by startLocalCluster, not by hand.');
  process.exit(2);
}

const log = createLogger();
const children = new ChildProcesses();
let isEnding = false;

const send = (report: Report) =>
  new Promise((resolve) => process.send?.(report, undefined, undefined, resolve));

async function end(cause?: string): Promise<void> {
  if (isEnding) return;
  isEnding = true;
  if (cause) await send({ type: 'crashed', cause });
  await supervisor.end().catch((error: unknown) => log.error(messageOf(error)));
  process.exit(cause ? 1 : 0);
}

const supervisor = new Supervisor({
  log,
  children,
  report: (report) => void send(report),
  onCrash: (cause) => void end(cause),
});

async function answer({ id, command, argument }: Call, handle: unknown): Promise<void> {
  try {
    const value = await supervisor[command](argument as never, handle as never);
    await send({ type: 'reply', id, value });
  } catch (error) {
    await send({ type: 'reply', id, error: messageOf(error) });
  }
}

process.on('message', (call: Call, handle) => void answer(call, handle));
process.on('disconnect', () => void end());
process.on('uncaughtException', (error) => {
  log.error(error.message, { stack: error.stack });
  void end(`The local node failed: ${error.message}`);
});
await send({ type: 'listening' });
