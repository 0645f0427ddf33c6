import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Arena } from '../arena/arena.js';
import { SIDES } from '../arena/sides.js';
import { openQueues, TRACE_NODES } from './cluster.js';
import { countedOver } from './counters.js';
import type { Totals } from './ledger.js';
import { Replay } from './replay.js';
import { startSide, type Timeouts, type TraceSide } from './settings.js';
import { faultsIn, jobsIn, type WindowChoice } from './window.js';

export interface Trial extends WindowChoice, Timeouts {
  readonly side: TraceSide;
  /** Whether our queue operator is killed halfway. */
  readonly kills: boolean;
}

/** The hours are GPU-hours. */
export interface Result extends Trial, Totals {
  readonly jobs: number;
  readonly faults: number;
  readonly silentFaults: number;
  readonly failures: number;
  /** What our own counters say was reserved. */
  readonly counted?: number;
}

export async function runTrial(trial: Trial, traces: string): Promise<Result> {
  const read = (file: string) => readFileSync(join(traces, file), 'utf8');
  const jobs = jobsIn(read('philly.csv'), trial);
  const faults = faultsIn(JSON.parse(read('fault_trace.json')), trial);
  if (jobs.length === 0) throw new Error(`the job trace has no job on day ${trial.day}`);
  const hours = 24 * trial.days;
  const msPerHour = 3_600_000 / trial.speed;

  const arena = new Arena({
    side: SIDES[trial.side === 'peer' ? 'peer-raised' : 'headway'],
    operators: ['queue', 'jobset'],
    controllers: ['*'],
    nodes: TRACE_NODES,
    simulatedRunFor: 'forever',
  });
  async function measure() {
    const queue = await startSide(arena, trial.side, trial);
    await openQueues(arena.client, jobs, hours);
    const replay = new Replay(arena, jobs, faults, msPerHour, trial.seed);
    await replay.prepare();
    const [totals, seconds] = await Promise.all([
      replay.run(hours),
      trial.side === 'headway' ? countedOver(hours * msPerHour, queue, trial.kills) : undefined,
    ]);
    const counted = seconds && (seconds * 1000) / msPerHour;
    return { ...totals, counted, failures: replay.failures };
  }
  try {
    await arena.open();
    return {
      ...trial,
      jobs: jobs.length,
      faults: faults.length,
      silentFaults: faults.filter(({ start, detected }) => start < detected).length,
      ...(await Promise.race([measure(), arena.failed])),
    };
  } finally {
    await arena.close();
  }
}
