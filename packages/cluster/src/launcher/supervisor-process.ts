import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { UserError } from '@headway-k8s/core/runtime';
import type { PodMode } from '../cluster.js';
import { exitCodeOf, lastLines, signalProcess } from '../host.js';
import type { Call, Commands, Report } from '../supervisor-protocol.js';
import { inNamespaces } from './namespaces.js';
import type { StateDirectory } from './state-directory.js';

const STOP_PATIENCE_MS = 5000;

// Its input closes when the launcher dies, however that happens. This works even if the
// supervisor is frozen or was killed in the same moment.
const GUARD = 'read -r _; kill -s KILL -- "-$1"; [ -z "$2" ] || { sleep 1; rm -rf -- "$2"; }';

function postGuard({ pid }: ChildProcess, state: StateDirectory): () => Promise<unknown> {
  const args = ['headway-guard', String(pid), state.isTemporary ? state.path : ''];
  const guard = spawn('/bin/sh', ['-c', GUARD, ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const gone = new Promise((resolve) => guard.on('close', resolve).on('error', resolve));
  return () => {
    guard.kill('SIGKILL');
    return gone;
  };
}

type Result<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]>>;

/** The launcher's end of the supervisor, which leads a process group with all that it starts. */
export class SupervisorProcess {
  /** Resolves with the cause once every process of the cluster has been ended. */
  readonly ended: Promise<UserError>;

  private readonly child: ChildProcess;
  private readonly listening: Promise<void>;
  private readonly replies = new Map<number, (reply: Report & { type: 'reply' }) => void>();
  private calls = 0;
  private cause?: string;

  /** A `guest` has no guard: it outlives the launcher by as long as it takes to tidy its cluster. */
  constructor(role: PodMode | 'guest', state: StateDirectory, onReport: (report: Report) => void) {
    const bundle = createRequire(import.meta.url).resolve('@headway-k8s/cluster/supervisor');
    const node = [process.execPath, bundle] as const;
    const [command, ...args] = role === 'process' ? inNamespaces(node) : node;
    const logPath = join(state.logs, 'supervisor.log');
    const log = openSync(logPath, 'a', 0o600);
    const child = spawn(command, args, {
      detached: true,
      windowsHide: true,
      stdio: ['ignore', log, log, 'ipc'],
    });
    this.child = child;
    closeSync(log);

    const dismissGuard = role === 'guest' ? undefined : postGuard(child, state);

    this.listening = new Promise((resolve) => {
      child.on('message', (report: Report) => {
        if (report.type === 'listening') resolve();
        else if (report.type === 'reply') this.replies.get(report.id)?.(report);
        else if (report.type === 'crashed') this.cause ??= report.cause;
        else onReport(report);
      });
    });

    this.ended = new Promise<string>((resolve) => {
      child.on('error', (error) => child.pid ?? resolve(error.message));
      child.on('exit', (code, signal) => resolve(`exit code ${exitCodeOf(code, signal)}`));
    }).then(async (how) => {
      this.kill();
      await dismissGuard?.();
      if (this.cause) return new UserError(this.cause);
      const words = lastLines(await readFile(logPath, 'utf8').catch(() => ''), 3);
      return new UserError(`The cluster's supervisor ended (${how}). ${words}`);
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  async call<Name extends keyof Commands>(
    command: Name,
    argument: Parameters<Commands[Name]>[0],
    handle?: Server,
  ): Promise<Result<Name>> {
    const id = ++this.calls;
    const replied = this.listening.then(
      () =>
        new Promise<Report & { type: 'reply' }>((resolve) => {
          this.replies.set(id, resolve);
          // A failure to send means that the supervisor has ended, which `ended` reports.
          this.child.send({ id, command, argument } satisfies Call, handle, () => handle?.close());
        }),
    );
    const reply = await Promise.race([replied, this.ended]);
    this.replies.delete(id);
    if (reply instanceof UserError) throw reply;
    if (reply.error !== undefined) throw new UserError(reply.error);
    return reply.value as Result<Name>;
  }

  async stop(): Promise<void> {
    this.cause ??= 'The cluster was stopped.';
    // Left to do it, the supervisor also waits for its children, so none outlives this call.
    if (this.child.connected) this.child.disconnect();
    const impatience = setTimeout(() => this.kill(), STOP_PATIENCE_MS);
    await this.ended;
    clearTimeout(impatience);
  }

  private kill(): void {
    if (this.child.pid) signalProcess(-this.child.pid, 'SIGKILL');
  }
}
