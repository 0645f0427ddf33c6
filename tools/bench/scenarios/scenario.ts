import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '@headway-k8s/testing';
import type { Arena, ArenaOptions } from '../arena/arena.js';
import type { SideName } from '../arena/sides.js';
import { peerOf, playOf, type OperatorName } from '../jobs/index.js';
import { named } from '../jobs/play.js';

export interface Measured {
  /** By a name that ends in its unit. */
  readonly figures: Record<string, number>;
  /** The operator's requests for each job, by sort. */
  readonly requests?: Record<string, number>;
  /** Why figures are missing. */
  readonly failure?: string;
}

export interface Scenario extends Pick<ArenaOptions, 'controllers' | 'nodes' | 'simulatedRunFor'> {
  readonly operators: readonly OperatorName[];
  /** More operators, that run beside the one that is named. */
  readonly alongside?: readonly OperatorName[];
  /** By default, all but the floor. */
  readonly sides?: readonly SideName[];
  /** `scale` multiplies how many there are of everything. */
  run(arena: Arena, operator: OperatorName, scale: number): Promise<Measured>;
}

export const scaled = (count: number, scale: number) => Math.max(2, Math.round(count * scale));

/** Starts the operator and has it finish one job, so that it leads and its caches are full. */
export async function warmedUp(arena: Arena, operator: OperatorName) {
  const contender = await arena.enter(peerOf(operator));
  const play = await playOf(arena, operator);
  const [first] = named(`${operator}-first`, 1);
  await eventually(() => play.submit(first));
  await play.milestones.of(first, 'finished');
  await arena.quiet();
  return { contender, play };
}

/** Long enough for a runtime to give back what start-up or a burst of work took. */
export const rest = (scale: number) => sleep(30_000 * Math.min(scale, 1));
