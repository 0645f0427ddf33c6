import {
  explain,
  withConnection,
  type ClusterOptions,
  type Report,
  type Target,
} from '@headway-k8s/inspect';
import { ExitCode } from '../terminal/exit-codes.js';
import type { OutputOptions } from '../kubectl/options.js';
import { serialise } from '../terminal/output.js';
import { painterFor } from '../terminal/paint.js';
import { withProgress } from '../terminal/progress.js';
import { render } from './render.js';

export type WhyOptions = ClusterOptions & OutputOptions;

const EXIT_CODES: Readonly<Record<Report['state'], number>> = {
  running: ExitCode.ok,
  idle: ExitCode.ok,
  succeeded: ExitCode.ok,
  waiting: ExitCode.waiting,
  failed: ExitCode.failed,
  unknown: ExitCode.unknown,
};

/** Gives the exit code. */
export async function why(
  target: Target,
  options: WhyOptions,
  out: NodeJS.WriteStream = process.stdout,
): Promise<number> {
  const report = await withConnection(options, (connection) =>
    withProgress(process.stderr, connection, explain(connection, target)),
  );
  out.write(options.output ? serialise(report, options.output) : render(report, painterFor(out)));
  return EXIT_CODES[report.state];
}
