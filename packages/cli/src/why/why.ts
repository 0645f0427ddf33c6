import { withConnection } from '../inspect/connection.js';
import { ExitCode } from '../inspect/exit-codes.js';
import type { ClusterOptions, OutputOptions } from '../inspect/options.js';
import { serialise } from '../inspect/output.js';
import type { Target } from '../inspect/target.js';
import { painterFor } from '../terminal/paint.js';
import { explain } from './explain.js';
import { render } from './render.js';
import type { Report } from './report.js';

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
  const report = await withConnection(options, (connection) => explain(connection, target));
  out.write(options.output ? serialise(report, options.output) : render(report, painterFor(out)));
  return EXIT_CODES[report.state];
}
