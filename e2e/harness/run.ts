import { execFile, type ExecFileOptions } from 'node:child_process';

type Options = ExecFileOptions & { input?: string };

/** Runs a program to its end. One that cannot start, or that a signal ends, has a word for `code`. */
export function tryRun(program: string, args: string[], { input = '', ...options }: Options = {}) {
  return new Promise((resolve) => {
    execFile(program, args, { maxBuffer: Infinity, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    )
      .stdin.on('error', () => undefined)
      .end(input);
  });
}

/** Gives standard output, or throws with all that the program said. */
export async function run(program: string, args: string[], options: Options = {}) {
  const { code, stdout, stderr } = await tryRun(program, args, options);
  if (code === 0) return stdout;
  throw Object.assign(new Error(stderr + stdout || `${program} ended with ${code}`), {
    code,
    stdout,
    stderr,
  });
}
