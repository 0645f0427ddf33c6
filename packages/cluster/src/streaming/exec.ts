import type { Readable, Writable } from 'node:stream';

/** Gives the exit code, once all the output has been written. */
export type Exec = (request: ExecRequest) => Promise<number>;

export interface ExecRequest {
  readonly argv: readonly string[];
  readonly stdin?: Readable;
  readonly stdout?: Writable;
  readonly stderr?: Writable;
  /** Asks for a TTY, and gives each size that it is to have. */
  readonly terminal?: AsyncIterable<TerminalSize>;
  /** Kills the command. */
  readonly signal: AbortSignal;
}

export interface TerminalSize {
  readonly columns: number;
  readonly rows: number;
}
