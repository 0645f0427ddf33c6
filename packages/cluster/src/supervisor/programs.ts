import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ChildProcesses } from '../control-plane/child-processes.js';
import type { ProgramReport, ProgramRequest } from '../supervisor-protocol.js';

/** A process that the program left behind may hold its output open for ever. */
const LAST_OUTPUT_MS = 500;

/** Runs programs for the launcher, and passes on their output and their exit. */
export class Programs {
  private readonly running = new Map<number, ChildProcess>();

  constructor(
    private readonly children: ChildProcesses,
    private readonly report: (report: ProgramReport) => void,
  ) {}

  spawn({ id, command, args, env }: ProgramRequest): number | undefined {
    const { child, exited } = this.children.spawn(command, args, {
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.running.set(id, child);
    const output = (stream: 'stdout' | 'stderr') => (chunk: Buffer) =>
      this.report({ type: 'output', id, stream, base64: chunk.toString('base64') });
    child.stdout?.on('data', output('stdout'));
    child.stderr?.on('data', output('stderr'));
    child.on('error', (error) => output('stderr')(Buffer.from(`${error.message}\n`)));

    const closed = new Promise((resolve) => child.on('close', resolve));
    void exited.then(async (code) => {
      await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
      this.running.delete(id);
      this.report({ type: 'exit', id, code });
    });
    return child.pid;
  }

  signal(id: number, signal: NodeJS.Signals): void {
    this.running.get(id)?.kill(signal);
  }
}
