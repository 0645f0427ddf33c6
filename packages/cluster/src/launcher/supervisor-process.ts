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

const STOP_TIMEOUT_MS = 5000;

// The watchdog kills the supervisor's process group when its stdin closes, which happens however
// the launcher dies. That works even if the supervisor is frozen, or was killed at the same moment.
const WATCHDOG_SCRIPT =
  'read -r _; kill -s KILL -- "-$1"; [ -z "$2" ] || { sleep 1; rm -rf -- "$2"; }';

function startWatchdog({ pid }: ChildProcess, state: StateDirectory): () => Promise<unknown> {
  const args = ['headway-guard', String(pid), state.isTemporary ? state.path : ''];
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG_SCRIPT, ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const gone = new Promise((resolve) => watchdog.on('close', resolve).on('error', resolve));
  return () => {
    watchdog.kill('SIGKILL');
    return gone;
  };
}

type Result<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]>>;

/** The launcher's handle on the supervisor, which leads the process group of all that it starts. */
export class SupervisorProcess {
  /** Resolves with the cause once every process of the cluster has been ended. */
  readonly ended: Promise<UserError>;

  private readonly child: ChildProcess;
  private readonly listening: Promise<void>;
  private readonly replies = new Map<number, (reply: Report & { type: 'reply' }) => void>();
  private calls = 0;
  private cause?: string;

  /** An `external` supervisor has no watchdog, because it must outlive the launcher to clean up. */
  constructor(
    role: PodMode | 'external',
    state: StateDirectory,
    onReport: (report: Report) => void,
  ) {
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

    const stopWatchdog = role === 'external' ? undefined : startWatchdog(child, state);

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
      await stopWatchdog?.();
      if (this.cause) return new UserError(this.cause);
      const detail = lastLines(await readFile(logPath, 'utf8').catch(() => ''), 3);
      return new UserError(`The cluster's supervisor ended (${how}). ${detail}`);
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
    // On a disconnect the supervisor waits for its children, so none of them outlives this call.
    if (this.child.connected) this.child.disconnect();
    const killTimer = setTimeout(() => this.kill(), STOP_TIMEOUT_MS);
    await this.ended;
    clearTimeout(killTimer);
  }

  private kill(): void {
    if (this.child.pid) signalProcess(-this.child.pid, 'SIGKILL');
  }
}
