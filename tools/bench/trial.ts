import { Arena } from './arena/arena.js';
import { SIDES, type Entry, type SideName } from './arena/sides.js';
import { controllersFor, peerOf, type OperatorName } from './jobs/index.js';
import { SCENARIOS } from './scenarios/index.js';
import type { Measured } from './scenarios/scenario.js';

export interface Trial {
  readonly scenario: string;
  readonly operator: OperatorName;
  readonly side: SideName;
  readonly scale: number;
}

export type Result = Trial & Measured;

export async function runTrial(trial: Trial, entry: Entry, patienceMs: number): Promise<Result> {
  const { operator, side, scale } = trial;
  const scenario = SCENARIOS[trial.scenario];
  const {
    controllers = controllersFor(operator),
    nodes,
    simulatedRunFor,
    alongside = [],
  } = scenario;
  const operators = [operator, ...alongside].map(peerOf);
  const arena = new Arena({
    side: SIDES[side],
    operators,
    entry,
    controllers,
    nodes,
    simulatedRunFor,
  });
  const giveUp = () => arena.fail(new Error(`not done in ${patienceMs / 1000} s`));
  let timer;
  try {
    await arena.open();
    timer = setTimeout(giveUp, patienceMs);
    const measured = await Promise.race([scenario.run(arena, operator, scale), arena.failed]);
    // A profile is written as the process ends.
    if (entry.profileIn) await Promise.all(arena.contenders.map((one) => one.stop()));
    return { ...trial, ...measured };
  } catch (error) {
    return { ...trial, figures: {}, failure: error.message };
  } finally {
    clearTimeout(timer);
    await arena.close();
  }
}
