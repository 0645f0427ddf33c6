import { existsSync } from 'node:fs';
import { peerFile } from '../../e2e/peers/setting.js';
import { SIDES, type SideName } from './arena/sides.js';
import { readFlags } from './flags.js';
import { OPERATORS } from './jobs/index.js';
import { QUICK, SCENARIOS } from './scenarios/index.js';

export const USAGE = `Usage: npm run bench -- [flags]

  --quick           one trial of the main scenarios, scaled down to take under 20 minutes
  --scenarios a,b   of ${Object.keys(SCENARIOS).join(', ')}
  --operators a,b   of ${OPERATORS.join(', ')}
  --sides a,b       of ${Object.keys(SIDES).join(', ')}; without HEADWAY_PEERS, only ours and the floor
  --rounds N        trials of each side (3)
  --scale N         multiplies each scenario's size (1)
  --patience N      seconds after which a trial is given up (1800)
  --results FILE    keeps each result, and runs only the trials that it lacks
  --chart FILE      draws the drains there, as SVG
  --ours FILE       another bundle of our operator, with one operator named
  --peer FILE       another binary of upstream's, with one operator named
  --profile FOLDER  for CPU profiles of our operator and of the API server`;

/** Those of these sides that a scenario has. */
export const sidesIn = (scenario: string, sides: readonly SideName[]) =>
  sides.filter((side) => SCENARIOS[scenario].sides?.includes(side) ?? side !== 'floor');

export type Options = ReturnType<typeof readOptions>;

export function readOptions(args: string[]) {
  const { values, isSet, path } = readFlags(USAGE, args);
  const isQuick = isSet('quick');

  function someOf<Name extends string>(flag: string, all: readonly Name[], usual = all) {
    const names = values[flag]?.split(',').map((name) => name.trim()) ?? usual;
    const unknown = names.find((name) => !all.includes(name));
    if (unknown === undefined) return names as Name[];
    throw new Error(`--${flag} takes ${all.join(', ')}, not "${unknown}"`);
  }
  function positive(flag: string, usual: number) {
    const value = Number(values[flag] ?? usual);
    if (value > 0 && value < Infinity) return value;
    throw new Error(`--${flag} must be a number above 0, not "${values[flag]}"`);
  }

  const scenarios = someOf(
    'scenarios',
    Object.keys(SCENARIOS),
    Object.keys(isQuick ? QUICK : SCENARIOS),
  );
  const operators = someOf('operators', OPERATORS);
  const special = ['ours', 'peer', 'profile'].find((flag) => values[flag]);
  if (values.results && special)
    throw new Error(`--results cannot go with --${special}, whose figures would mix with others`);
  function program(flag: string) {
    if (!values[flag]) return undefined;
    if (operators.length > 1 || scenarios.some((name) => SCENARIOS[name].alongside))
      throw new Error(`--${flag} needs one operator, and scenarios in which it runs alone`);
    if (!existsSync(path(flag))) throw new Error(`--${flag}: ${path(flag)} does not exist`);
    return path(flag);
  }

  const everySide = Object.keys(SIDES) as SideName[];
  const hasPeers = Boolean(process.env.HEADWAY_PEERS);
  const isUsual = (side: SideName) =>
    SIDES[side].isOurs || (hasPeers && !(isQuick && side === 'peer'));
  const sides = someOf('sides', everySide, everySide.filter(isUsual));
  if (sides.some((side) => !SIDES[side].isOurs)) peerFile('manifests');
  const canRun = (name: string) =>
    SCENARIOS[name].operators.some((one) => operators.includes(one)) &&
    sidesIn(name, sides).length > 0;
  if (!scenarios.some(canRun))
    throw new Error('no scenario that is named has these operators and sides');
  const needsRunner =
    scenarios.some((name) => name.startsWith('scheduler')) && operators.includes('queue');
  if (needsRunner && values.scenarios) peerFile('bin/queue-runner');
  const rounds = positive('rounds', isQuick ? 1 : 3);
  const scale = positive('scale', 1);
  if (!Number.isInteger(rounds)) throw new Error('--rounds must be a whole number');
  // Upstream's runner drives it, at the size in its own file.
  const canSchedule = values.scenarios ?? (hasPeers && scale === 1);
  const scales = scenarios
    .filter((name) => !name.startsWith('scheduler') || canSchedule)
    .map((name) => [name, scale * ((isQuick ? QUICK[name] : undefined) ?? 1)] as const);
  return {
    /** By scenario. */
    scales: Object.fromEntries(scales),
    operators,
    sides,
    rounds,
    scale,
    patienceMs: positive('patience', 1800) * 1000,
    results: path('results'),
    chart: path('chart'),
    ours: program('ours'),
    peer: program('peer'),
    profile: path('profile'),
  };
}
