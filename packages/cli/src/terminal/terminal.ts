import { mergeUnseen } from '@headway-k8s/inspect';
import { catchInterruptions, whenAborted } from './interruption.js';
import { painterFor } from './paint.js';

/** Where a command writes, and what tells it to stop. */
export interface Terminal {
  readonly out: NodeJS.WriteStream;
  readonly err: NodeJS.WriteStream;
  readonly signal: AbortSignal;
}

/** A line that is not part of the answer, so that pipes and parsers never get it. */
export function remark({ err }: Terminal, text: string): void {
  err.write(`${painterFor(err)('waiting', text)}\n`);
}

export function remarkUnseen(terminal: Terminal, unseen: readonly string[]): void {
  for (const what of mergeUnseen(unseen)) remark(terminal, `Could not see ${what}`);
}

/** Runs a command that gives an exit code, until it ends, a signal comes or its output is closed. */
export async function inTerminal(command: (terminal: Terminal) => Promise<number>): Promise<void> {
  const { signal } = catchInterruptions();
  const { stdout: out, stderr: err } = process;
  const finish = async () => {
    const code = await command({ out, err, signal });
    // A write fails only after the call has returned.
    await new Promise((resolve) => out.write('', () => setImmediate(resolve)));
    return code;
  };
  process.exitCode = await Promise.race([whenAborted(signal), finish()]);
}
