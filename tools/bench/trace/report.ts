import { barChart } from '../bar-chart.js';
import type { Result } from './trial.js';

const lostIn = ({ reserved, useful }: Result) => reserved - useful;
const whole = (value: number) => Math.round(value).toLocaleString('en');
const row = (cells: readonly string[]) => `| ${cells.join(' | ')} |`;

function titleOf({ day, days, silent, faults, silentFaults, kills }: Result): string {
  const trouble = silent === 'none' ? 'no faults' : `${faults} faults, ${silentFaults} silent`;
  return `${days} days from day ${day}: ${trouble}${kills ? ', killed' : ''}`;
}

/** The results that differ only in their side. */
function pairsOf(results: readonly Result[]) {
  const pairs = new Map<string, { title: string; headway?: Result; peer?: Result }>();
  for (const result of results) {
    const { day, days, silent, seed, speed, recovery, kills } = result;
    const key = [day, days, silent, seed, speed, recovery, kills].join();
    pairs.set(key, { ...pairs.get(key), title: titleOf(result), [result.side]: result });
  }
  return [...pairs.values()];
}

export function tableOf(results: readonly Result[]): string {
  const heads = [
    'Window',
    'Lost: Headway',
    'Peer',
    'Ratio',
    'Of which undone: Headway',
    'Peer',
    'Useful: Headway',
    'Peer',
  ];
  const rows = pairsOf(results).map(({ title, headway, peer }) => {
    const both = (of: (result: Result) => number) =>
      [headway, peer].map((result) => (result ? whole(of(result)) : ''));
    const error = headway?.counted && (100 * headway.counted) / headway.reserved - 100;
    return [
      title,
      ...both(lostIn),
      headway && peer ? (lostIn(headway) / lostIn(peer)).toFixed(2) : '',
      ...both(({ undone }) => undone),
      ...both(({ useful }) => useful),
      error === undefined ? '' : `${error.toFixed(2)}%`,
    ];
  });
  const all = [...heads, "Our counters' error"];
  return [all, all.map(() => '---'), ...rows].map(row).join('\n');
}

export const chartOf = (results: readonly Result[]): string =>
  barChart(
    'GPU-hours lost',
    ['Headway', 'Kueue with JobSet'],
    pairsOf(results).flatMap(({ title, headway, peer }) =>
      headway && peer ? { title, values: [lostIn(headway), lostIn(peer)] } : [],
    ),
  );
