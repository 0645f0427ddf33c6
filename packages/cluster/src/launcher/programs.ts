import { PassThrough } from 'node:stream';
import type { Program } from '../cluster.js';
import type { ProgramReport } from '../supervisor-protocol.js';
import type { SupervisorProcess } from './supervisor-process.js';

const KILLED = 137;

interface ProgramStreams {
  readonly stdout: PassThrough;
  readonly stderr: PassThrough;
  readonly exit: (code: number) => void;
}

/**
 * Programs that the supervisor runs for the launcher, so that they share its network and end with
 * it.
 */
export class RemotePrograms {
  private readonly running = new Map<number, ProgramStreams>();
  private count = 0;

  spawn(
    supervisor: SupervisorProcess,
    request: { command: string; args: readonly string[]; env: NodeJS.ProcessEnv },
    toHostPid: (pid: number) => number | undefined,
  ): Program {
    const id = ++this.count;
    const streams = { stdout: new PassThrough(), stderr: new PassThrough() };
    const exited = new Promise<number>((exit) => this.running.set(id, { ...streams, exit }));
    const pid = supervisor.call('spawn', { id, ...request }).then(
      (pid) => pid && toHostPid(pid),
      () => {
        this.receive({ type: 'exit', id, code: KILLED });
        return undefined;
      },
    );
    const kill = (signal: NodeJS.Signals) =>
      void supervisor.call('signal', { id, signal }).catch(() => undefined);
    return { ...streams, exited, pid, kill };
  }

  receive(report: ProgramReport): void {
    const program = this.running.get(report.id);
    if (!program) return;
    if (report.type === 'output') {
      program[report.stream].write(Buffer.from(report.base64, 'base64'));
      return;
    }
    this.running.delete(report.id);
    program.stdout.end();
    program.stderr.end();
    // Report the exit only after listeners have received the last output.
    setImmediate(() => program.exit(report.code));
  }

  endAll(): void {
    for (const id of this.running.keys()) this.receive({ type: 'exit', id, code: KILLED });
  }
}
