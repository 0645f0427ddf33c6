import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { exitCodeOf } from '../host.js';

const CANNOT_RUN = 127;

/** The supervisor's own children, so that it can see them gone before it ends. */
export class Children {
  private readonly living = new Map<ChildProcess, Promise<number>>();

  spawn(command: string, args: readonly string[], options: SpawnOptions) {
    const child = spawn(command, args, options);
    const exited = new Promise<number>((resolve) => {
      child.on('exit', (code, signal) => resolve(exitCodeOf(code, signal)));
      child.on('error', () => child.pid ?? resolve(CANNOT_RUN));
    }).finally(() => this.living.delete(child));
    this.living.set(child, exited);
    return { child, exited };
  }

  async killAll(): Promise<void> {
    for (const child of this.living.keys()) child.kill('SIGKILL');
    await Promise.all(this.living.values());
  }
}
