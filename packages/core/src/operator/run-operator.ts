import { getHeapStatistics } from 'node:v8';
import { CommanderError } from 'commander';
import { collectDefaultMetrics } from 'prom-client';
import {
  definitionOf,
  programName,
  type Operator,
  type OperatorDefinition,
} from '../decision/operator.js';
import { oneLine, UserError } from '../input/user-error.js';
import { createLogger } from '../telemetry/logger.js';
import { sleep, systemClock } from '../time/clock.js';
import { systemRandom } from '../time/random.js';
import { connect } from '../transport/connect.js';
import { systemDial } from '../transport/outside.js';
import { checkPermissions } from './check-permissions.js';
import { keepHeapSmall } from './heap.js';
import { instanceOf } from './instance.js';
import { readSettings } from './read-settings.js';
import { startOperator } from './start.js';

/** Resolves at the first SIGTERM or SIGINT. A second one ends the process at once. */
function untilSignalled(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    let count = 0;
    const onSignal = (signal: NodeJS.Signals): void =>
      ++count > 1 ? process.exit(1) : resolve(signal);
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
}

async function prepare(definition: OperatorDefinition, argv: readonly string[]) {
  const settings = await readSettings(definition, argv);
  // Check the settings before connecting, so that a mistake is reported even with no cluster.
  instanceOf(definition, settings, 'default');
  const client = await connect({ ...settings, userAgent: programName(definition.name) });
  const instance = instanceOf(definition, settings, client.defaultNamespace);
  await checkPermissions(client, instance);
  return { client, instance };
}

async function run(definition: OperatorDefinition, argv: readonly string[]): Promise<void> {
  // Install the handlers first, since process 1 of a container ignores a signal that has none.
  const signalled = untilSignalled();
  const prepared = await Promise.race([prepare(definition, argv), signalled]);
  if (typeof prepared === 'string') return;

  const { client, instance } = prepared;
  const { logLevel: level, logFormat: format } = instance.settings;
  const logger = createLogger({ level, format });
  const heapBytes = getHeapStatistics().heap_size_limit;
  const running = await startOperator(instance, {
    client,
    logger,
    dial: systemDial,
    clock: systemClock,
    random: systemRandom,
    heapBytes,
  });
  collectDefaultMetrics({ register: running.metrics.registry, eventLoopMonitoringPrecision: 100 });
  keepHeapSmall();
  logger.info(`started with a heap limit of ${Math.round(heapBytes / 2 ** 20)} MiB`);
  logger.info(`stopping on ${await signalled}`);
  await running.stop();
  logger.info('stopped');
}

function exitCodeOf(error: unknown, program: string): number {
  if (error instanceof CommanderError) return error.exitCode;
  if (!(error instanceof UserError)) throw error;
  process.stderr.write(`${program}: ${oneLine(error.message)}\n`);
  return 1;
}

/**
 * The whole of an operator's `main`. It exits with 0 after a signal, and with 1 if it cannot start.
 *
 * @example
 * await runOperator(taskOperator);
 */
export async function runOperator(
  operator: Operator,
  argv: readonly string[] = process.argv.slice(2),
): Promise<never> {
  const code = await run(definitionOf(operator), argv).then(
    () => 0,
    (error: unknown) => exitCodeOf(error, programName(operator.name)),
  );
  // Let the logger's stream flush its last lines.
  await sleep(systemClock, 0);
  process.exit(code);
}
