import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { exitCodeOf } from '../host.js';

const CANNOT_RUN = 127;

/** Tracks the supervisor's child processes, so that it can wait for them before it exits. */
export class ChildProcesses {
  private readonly running = new Map<ChildProcess, Promise<number>>();

  spawn(command: string, args: readonly string[], options: SpawnOptions) {
    const child = spawn(command, args, options);
    const exited = new Promise<number>((resolve) => {
      child.on('exit', (code, signal) => resolve(exitCodeOf(code, signal)));
      child.on('error', () => child.pid ?? resolve(CANNOT_RUN));
    }).finally(() => this.running.delete(child));
    this.running.set(child, exited);
    return { child, exited };
  }

  async killAll(): Promise<void> {
    for (const child of this.running.keys()) child.kill('SIGKILL');
    await Promise.all(this.running.values());
  }
}
