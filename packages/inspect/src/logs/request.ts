// What is asked of a job's logs, and where the lines go.
import type { Connection } from '../cluster/connection.js';

/** As kubectl's flags of the same names. */
export interface LogQuery {
  readonly follow?: boolean;
  readonly container?: string;
  readonly allContainers?: boolean;
  readonly previous?: boolean;
  /** -1 means all. */
  readonly tail?: number;
  /** In milliseconds. */
  readonly since?: number;
  readonly sinceTime?: string;
  readonly timestamps?: boolean;
  readonly limitBytes?: number;
  readonly maxLogRequests?: number;
}

export interface LogLine {
  readonly pod: string;
  readonly container: string;
  /** How messages name this log. */
  readonly label: string;
  /** Set for a log that is followed, or asked for with `timestamps`. */
  readonly time?: string;
  readonly text: string;
}

export interface LogSink {
  /** Reading pauses for a promise that it gives. */
  line(line: LogLine): unknown;
  /** A sentence about the logs, such as why one cannot be read. */
  note(text: string): void;
}

export interface LogRequest {
  readonly connection: Connection;
  readonly query: LogQuery;
  readonly sink: LogSink;
  readonly signal: AbortSignal;
}
