import { setTimeout as sleep } from 'node:timers/promises';
import type { LocalCluster } from '@headway-k8s/cluster';
import type { Dice, Exchange, FaultProxy } from '@headway-k8s/testing/internal';
import { OPERATORS, type Fleet } from './fleet.js';
import type { Flow } from './flow.js';
import type { Ledger } from './ledger.js';
import type { Observer } from './observer.js';
import { until } from './patience.js';

/** All that a fault can reach. */
export interface Scene {
  readonly cluster: LocalCluster;
  readonly proxy: FaultProxy;
  readonly fleet: Fleet;
  readonly flow: Flow;
  readonly ledger: Ledger;
  readonly observer: Observer;
  readonly dice: Dice;
  /** Whether there is time for outages of more than a few seconds. */
  readonly isLong: boolean;
}

/** Resolves once it is over, with what it struck. One that met nothing gives nothing, and is not counted. */
export type Fault = (scene: Scene) => Promise<string | undefined>;

export const aWhile = ({ dice }: Scene, mostSeconds = 4) =>
  sleep(dice.between(1000, mostSeconds * 1000));

export const aLeader = ({ fleet, dice }: Scene) => fleet.leaderOf(dice.pick(OPERATORS));

export const describe = ({ client, verb, path }: Exchange) => `${client} ${verb} ${path}`;

/** Holds one of the next few writes that any operator makes for a job. */
export async function catchWrite({ proxy, dice }: Scene, verbs = ['post', 'patch', 'delete']) {
  let toSkip = dice.between(0, 8);
  let held: Exchange | undefined;
  const lift = proxy.intercept((exchange) => {
    const isForJob = exchange.path.includes('/namespaces/storm') && exchange.resource !== 'events';
    if (held || !isForJob || !verbs.includes(exchange.verb) || toSkip-- > 0) return false;
    held = exchange;
    return true;
  });
  return until('an operator writes', () => held).finally(lift);
}
