import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Duplex, Readable, Writable } from 'node:stream';
import { findProgram, signalProcess } from '../host.js';
import type { ExecRequest, TerminalSize } from '../streaming/remote-command.js';
import { execScript, quote, shellBeside } from './exec-script.js';
import { TOOL_ENV, TOOL_PATH } from './tools.js';

const KILLED = 137;

// The script comes on descriptor 0 and the command's input on 4; reports go out on 3.
// Each `cat` puts a true pipe in place of Node's socket, on which opening /dev/stdin fails.
const RELAY = `
exec 5<&0 7>&2 2>/dev/null
cat <&4 | {
  {
    (exec nsenter "$@" 4<&0 <&5 2>&1 >&6 5<&- 6>&- 7>&-)
    echo "exit $?" >&3
  } | cat >&7
} 6>&1 | cat`;

export interface ExecTarget {
  /** The PID of the container's command. */
  readonly pid: number;
  readonly env: ReadonlyMap<string, string>;
  /** Sets the size of a terminal, given by its path in the container. */
  resize(terminal: string, size: TerminalSize): Promise<unknown>;
}

function scriptFor({ argv, terminal }: ExecRequest, env: ExecTarget['env']): string {
  if (!terminal) return execScript(argv, env, { redirections: '<&4 4<&-' });
  const script = findProgram('script', TOOL_PATH);
  if (!script) {
    throw new Error(
      'a TTY needs the program "script" (package util-linux), which is not installed',
    );
  }
  const inTerminal = execScript(argv, new Map([['TERM', 'xterm'], ...env]), {
    before: 'echo "tty $(tty)" >&3',
    redirections: '',
  });
  // Pass the command in a variable: it holds the Pod's Secrets, and other users can read a command
  // line.
  return `export SHELL=/bin/sh COMMAND=${quote(inTerminal)}
exec ${quote(script)} -qefc 'eval "$COMMAND"' /dev/null <&4 4<&-
`;
}

/** Runs a command in a container, joined to a client's streams, and gives its exit code. */
export async function attachedExec(request: ExecRequest, target: ExecTarget): Promise<number> {
  const { stdin, stdout, stderr, terminal, signal } = request;
  const script = scriptFor(request, target.env);
  const child = spawn('/bin/sh', ['-c', RELAY, 'exec', ...shellBeside(target.pid)], {
    env: TOOL_ENV,
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
  });
  const input = (child.stdio[4] as Duplex).on('error', () => undefined);
  child.stdin.on('error', () => undefined).end(script);
  if (stdin) stdin.pipe(input);
  else input.end();
  const pass = (from: Readable, to?: Writable) =>
    to ? from.pipe(to, { end: false }) : from.resume();
  pass(child.stdout, stdout);
  pass(child.stderr, stderr);

  async function followSizes(path: string): Promise<void> {
    for await (const size of terminal ?? []) await target.resize(path, size);
  }
  let exitCode = KILLED;
  createInterface(child.stdio[3] as Readable).on('line', (line) => {
    const [word, value = ''] = line.split(' ');
    // A terminal that cannot be resized keeps the size that it has.
    if (word === 'tty') followSizes(value).catch(() => undefined);
    if (word !== 'exit') return;
    exitCode = Number(value);
    stdin?.unpipe(input);
    input.destroy();
  });

  const kill = () => {
    if (child.pid) signalProcess(-child.pid, 'SIGKILL');
    for (const stream of child.stdio) stream?.destroy();
  };
  signal.addEventListener('abort', kill);
  // If the command exits by itself, its background processes keep running.
  await once(child, 'close').finally(() => signal.removeEventListener('abort', kill));
  return exitCode;
}
