import { execFile, type ExecFileOptions } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { constants as os } from 'node:os';
import { basename, delimiter, resolve } from 'node:path';

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findProgram(name: string, searchPath: string | undefined): string | undefined {
  return (searchPath ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(folder, name))
    .find(isExecutable);
}

/** Runs a program and returns its output. On failure, the error is the end of its stderr. */
export function runProgram(
  command: string,
  args: readonly string[],
  { input, ...options }: Pick<ExecFileOptions, 'env' | 'signal'> & { input?: string } = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(
      command,
      args,
      { ...options, maxBuffer: 64 * 2 ** 20 },
      (error, stdout, stderr) => {
        if (!error) resolve(stdout);
        else reject(new Error(lastLines(stderr, 3) || `${basename(command)}: ${error.message}`));
      },
    );
    // A program that ends without reading its input reports that through its exit.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

export function lastLines(text: string, count: number): string {
  const lines = text.split('\n').map((line) => line.trim());
  return lines.filter(Boolean).slice(-count).join(' ');
}

/**
 * The exit code as a shell reports it: 128 plus the signal's number, if a signal ended the process.
 */
export function exitCodeOf(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + (signal ? os.signals[signal] : 0);
}

/** Signals a process, or a group if `pid` is negative. False if it is gone or is another user's. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

const THROWN = /^(\w*Error\b|FATAL ERROR: )/;

/** The line of a Node program's output that best says why it ended or is stuck. */
export function errorLineOf(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() !== '');
  const last = lines.at(-1) ?? 'it wrote nothing';
  // After a crash, the error is followed by its stack, its fields and Node's version.
  return logged(last) ?? lines.findLast((line) => THROWN.test(line)) ?? last;
}

function logged(line: string): string | undefined {
  try {
    const { message } = JSON.parse(line) as { message?: string };
    return message;
  } catch {
    return undefined;
  }
}
