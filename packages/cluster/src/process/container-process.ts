import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { exitCodeOf, signalProcess } from '../host.js';
import type { ContainerLog } from '../node/container-log.js';
import { StartError, type Exit } from '../node/runtime.js';
import type { Exec } from '../streaming/remote-command.js';
import { attachedExec, type ExecTarget } from './attached-exec.js';
import { execScript, shellBeside } from './exec-script.js';
import { TOOL_ENV } from './tools.js';

const KILLED = 137;
const STTY = '/bin/stty';
const RESIZE_MS = 10_000;
const MAX_OUTPUT_LENGTH = 10_240;

// Node's pipes are sockets, on which opening /dev/stdout fails; `cat` puts a true pipe between.
const ENTER = `
nsenter -t "$1" -n -u -i unshare --mount --pid --fork --kill-child \\
  /bin/sh -c "$2" container "$3" "$4" "$5" 2>&3 | cat`;

// Process 1 of the container. It reports on descriptor 3, as `unshare` turns a signal into 1.
// It stays outside the new root, where /proc still gives ids as the supervisor knows them.
const INIT = `
mount --all --no-mtab --no-canonicalize --fstab "$1" || exit
exec 2>/dev/null
(
  read -r pid _ </proc/self/stat
  echo "pid $pid" >&3
  exec unshare --root "$2" --wd "$3" /bin/sh -s 2>&3
)
echo "exit $?" >&3`;

/**
 * Whether the process catches or blocks a signal. A blocked signal stays pending, so it is not
 * lost.
 */
function handles(pid: number, signal: NodeJS.Signals): boolean {
  try {
    const masks = readFileSync(`/proc/${pid}/status`, 'utf8').matchAll(/^Sig(?:Cgt|Blk):\s(\w+)/gm);
    const bit = 1n << BigInt(constants.signals[signal] - 1);
    return [...masks].some(([, mask = '']) => BigInt(`0x${mask}`) & bit);
  } catch {
    return false;
  }
}

export interface Command {
  readonly argv: readonly string[];
  readonly env: ReadonlyMap<string, string>;
  readonly workingDir: string;
  /** The PID of the process that holds the Pod's namespaces. */
  readonly pausePid: number;
  readonly root: string;
  readonly fstab: string;
  /** Whether to withhold signals that the command has no handler for, as Linux does for PID 1. */
  readonly isProcess1: () => boolean;
}

/** A container's command, in its Pod's network, with a root and process ids of its own. */
export class ContainerProcess {
  /** Resolves once the command runs, or rejects with a `StartError`. */
  readonly started: Promise<void>;
  readonly exited: Promise<Exit>;
  private pid?: number;

  constructor(
    private readonly command: Command,
    log: ContainerLog,
  ) {
    const { argv, env, pausePid, fstab, root, workingDir } = command;
    const args = ['-c', ENTER, 'enter', String(pausePid), INIT, fstab, root, workingDir];
    const child = spawn('/bin/sh', args, {
      env: TOOL_ENV,
      cwd: '/',
      stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
    });
    child.stdin
      ?.on('error', () => undefined)
      .end(execScript(argv, env, { before: 'echo started >&3' }));
    child.stdout?.on('data', (chunk: Buffer) => log.write(chunk));

    const errorLines: string[] = [];
    let exitCode = KILLED;
    this.exited = new Promise<void>((resolve) => {
      child.on('close', () => resolve());
      child.on('error', (error) => {
        errorLines.push(error.message);
        resolve();
      });
    }).then(() => {
      this.pid = undefined;
      // End the log now, because the termination message may come from an unfinished last line.
      log.end();
      return { exitCode };
    });
    this.started = new Promise((resolve, reject) => {
      void this.exited.then(() => reject(new StartError(errorLines.join('\n'))));
      createInterface(child.stdio[3] as Readable).on('line', (line) => {
        const [, word, number] = /^(pid|exit) (\d+)$/.exec(line) ?? [];
        if (word === 'pid') this.pid = Number(number);
        else if (word === 'exit') {
          this.pid = undefined;
          exitCode = Number(number);
        } else if (line === 'started') resolve();
        else errorLines.push(line);
      });
    });
  }

  signal(signal: NodeJS.Signals): void {
    const { pid } = this;
    if (!pid) return;
    if (signal === 'SIGKILL' || !this.command.isProcess1() || handles(pid, signal)) {
      signalProcess(pid, signal);
    }
  }

  /** Runs other commands in the container for a client. Absent once the container has ended. */
  get attachedExec(): Exec | undefined {
    const { pid } = this;
    if (!pid) return undefined;
    const resize: ExecTarget['resize'] = (terminal, { rows, columns }) =>
      this.exec(
        [STTY, '-F', terminal, 'rows', String(rows), 'cols', String(columns)],
        AbortSignal.timeout(RESIZE_MS),
      );
    return (request) => attachedExec(request, { pid, env: this.command.env, resize });
  }

  /** Runs another command in the container, as a probe or a hook does. */
  exec(argv: readonly string[], signal: AbortSignal): Promise<{ code: number; output: string }> {
    return new Promise((resolve, reject) => {
      if (!this.pid) {
        reject(new Error('the container is not running'));
        return;
      }
      const child = spawn('nsenter', shellBeside(this.pid), {
        env: TOOL_ENV,
        detached: true,
      });
      let output = '';
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text: string) => {
          output = (output + text).slice(0, MAX_OUTPUT_LENGTH);
        });
      }
      const cancel = () => {
        if (child.pid) signalProcess(-child.pid, 'SIGKILL');
        reject(new Error(`command ${JSON.stringify(argv.join(' '))} timed out`));
      };
      signal.addEventListener('abort', cancel);
      child.stdin.on('error', () => undefined).end(execScript(argv, this.command.env));
      child.on('error', reject).on('exit', (code, by) => {
        signal.removeEventListener('abort', cancel);
        // The command's background processes may keep its output open for ever.
        const answer = () => resolve({ code: exitCodeOf(code, by), output });
        child.on('close', answer);
        setTimeout(answer, 50);
      });
    });
  }
}
