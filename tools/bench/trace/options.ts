import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { peerFile } from '../../../e2e/peers/setting.js';
import { readFlags } from '../flags.js';
import type { TraceSide } from './settings.js';
import type { Trial } from './trial.js';

export const USAGE = `Usage: npm run bench:trace -- --traces FOLDER [flags]

  --traces FOLDER   has philly.csv and fault_trace.json
  --windows a,b     the first day of each window, counted from the start of each trace (48,66,84)
  --days N          the length of a window (3.5)
  --silent a,b      shares of faults that are silent, from 0 to 1; "none" is no faults at all (0.45)
  --seed N          chooses the Nodes that fail, and which faults are silent (1)
  --speed N         how many times as fast as real time (400)
  --recovery N      Kueue's waitForPodsReady.recoveryTimeout, in minutes (5)
  --sides a,b       of headway, peer; without HEADWAY_PEERS, only the first
  --kill            ends our queue operator with SIGKILL halfway
  --results FILE    keeps each result, and runs only the trials that it lacks
  --chart FILE      draws the results there, as SVG`;

export type Options = ReturnType<typeof readOptions>;

export function readOptions(args: string[]) {
  const { values: given, isSet, path } = readFlags(USAGE, args);
  const words = (flag: string, usual: string) =>
    (given[flag] ?? usual).split(',').map((word) => word.trim());
  function number(flag: string, text: string, [least, most] = [0.01, 10_000]) {
    if (text !== '' && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new Error(`--${flag} takes numbers from ${least} to ${most}, not "${text}"`);
  }
  const one = (flag: string, usual: string) => number(flag, given[flag] ?? usual);

  const traces = path('traces');
  if (!traces) throw new Error('--traces is needed');
  for (const file of ['philly.csv', 'fault_trace.json'])
    if (!existsSync(join(traces, file))) throw new Error(`--traces: ${traces} has no ${file}`);
  const sides = words('sides', process.env.HEADWAY_PEERS ? 'headway,peer' : 'headway');
  const unknown = sides.find((side) => side !== 'headway' && side !== 'peer');
  if (unknown !== undefined) throw new Error(`--sides takes headway, peer, not "${unknown}"`);
  if (sides.includes('peer')) peerFile('manifests');

  const common = {
    days: one('days', '3.5'),
    seed: one('seed', '1'),
    speed: one('speed', '400'),
    recovery: one('recovery', '5'),
  };
  const trials = words('windows', '48,66,84').flatMap((day) =>
    words('silent', '0.45').flatMap((silent) =>
      sides.map((side): Trial => ({
        side: side as TraceSide,
        day: number('windows', day, [0, 365]),
        silent: silent === 'none' ? silent : number('silent', silent, [0, 1]),
        ...common,
        kills: isSet('kill') && side === 'headway',
      })),
    ),
  );
  return { traces, trials, results: path('results'), chart: path('chart') };
}
