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

/** Runs a program to its end and gives its output. A failure is one line, in the program's words. */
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

/** An exit as a shell reports it. */
export function exitCodeOf(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + (signal ? os.signals[signal] : 0);
}

/** Signals a process, or a group if `pid` is negative. False if it is gone or someone else's. */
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
