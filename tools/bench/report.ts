import { SIDES } from './arena/sides.js';
import { barChart } from './bar-chart.js';
import { median } from './statistics.js';
import { isMoreBetter, targetOf } from './targets.js';
import type { Result } from './trial.js';

const COLUMNS = {
  headway: 'Headway',
  peer: 'Peer',
  'peer-raised': 'Peer, raised',
  floor: 'Floor',
} satisfies Record<keyof typeof SIDES, string>;

const distinct = <T>(items: T[]) => [...new Set(items)];
const short = (value: number) => Number(value.toPrecision(3)).toLocaleString('en');
const row = (cells: string[]) => `| ${cells.join(' | ')} |`;

const valuesOf = (results: Result[], side: string, figure: string) =>
  results.flatMap((result) => (result.side === side ? (result.figures[figure] ?? []) : []));

function cellOf(results: Result[], side: string, figure: string) {
  const values = valuesOf(results, side, figure);
  const failures = results.flatMap((result) => (result.side === side && result.failure) || []);
  const failed = failures.length > 0 ? `${failures.length} unfinished` : '';
  if (values.length === 0) return failed;
  const [least, most] = [Math.min(...values), Math.max(...values)].map(short);
  const notes = [values.length === 1 ? 'once' : least === most ? '' : `${least}–${most}`, failed];
  const said = notes.filter(Boolean).join('; ');
  return `${short(median(values))}${said && ` (${said})`}`;
}

/** The better of the peer's two medians. */
function peersOf(results: Result[], figure: string) {
  const both = ['peer', 'peer-raised'].flatMap(
    (side) => median(valuesOf(results, side, figure)) ?? [],
  );
  return both.length > 0 ? Math[isMoreBetter(figure) ? 'max' : 'min'](...both) : undefined;
}

function verdictOf(all: Result[], results: Result[], figure: string) {
  const [{ scenario, operator }] = results;
  const target = targetOf(scenario, operator, figure);
  const ours = median(valuesOf(results, 'headway', figure));
  const drains = all.filter((one) => one.scenario === 'drain' && one.operator === operator);
  const base = {
    peer: peersOf(results, figure),
    floor: median(valuesOf(results, 'floor', figure)),
    drain: median(valuesOf(drains, 'headway', figure)),
    nothing: 1,
  }[target?.against ?? 'peer'];
  if (ours === undefined || base === undefined) return ['', ''];
  const value = base === 0 ? (ours === 0 ? 1 : Infinity) : ours / base;
  const ratio = target?.against === 'nothing' ? '' : `${value.toFixed(2)}×`;
  if (!target) return [ratio, ''];
  const isWhole = !results.some(({ side, failure }) => side === 'headway' && failure);
  const isMet = isWhole && (isMoreBetter(figure) ? value >= target.bound : value <= target.bound);
  const unit = { peer: '×', floor: '× the floor', drain: '× the drain', nothing: '' }[
    target.against
  ];
  const asked = `${isMoreBetter(figure) ? '≥' : '≤'} ${target.bound.toFixed(2).replace(/\.?0+$/, '')}${unit}`;
  return [ratio, `${asked}: ${isMet ? 'met' : '**missed**'}`];
}

/** A table for each scenario: medians and ranges, and ours over the peer's better median. */
export function report(all: Result[]) {
  const tables = distinct(all.map(({ scenario }) => scenario)).map((scenario) => {
    const ofScenario = all.filter((result) => result.scenario === scenario);
    const sides = Object.keys(COLUMNS).filter((side) =>
      ofScenario.some((one) => one.side === side),
    );
    const heads = ['Operator', 'Figure', ...sides.map((side) => COLUMNS[side]), 'Ratio', 'Target'];
    const rows = distinct(ofScenario.map(({ operator }) => operator)).flatMap((operator) => {
      const results = ofScenario.filter((result) => result.operator === operator);
      const measured = results.flatMap(({ figures }) =>
        Object.keys(figures).filter((figure) => figures[figure] !== undefined),
      );
      return distinct(measured).map((figure, index) => [
        index === 0 ? operator : '',
        figure,
        ...sides.map((side) => cellOf(results, side, figure)),
        ...verdictOf(all, results, figure),
      ]);
    });
    const failures = ofScenario.flatMap(({ operator, side, failure }) =>
      failure ? [`- ${operator}, ${side}: ${failure}`] : [],
    );
    const table = [heads, heads.map(() => '---'), ...rows].map(row);
    return [`### ${scenario}`, '', ...table, '', ...distinct(failures)].join('\n').trim();
  });
  return tables.join('\n\n');
}

/** Each drain's rate, beside the peer's and the floor. */
export function chartOf(all: Result[]) {
  const figure = 'jobs a second';
  const drains = all.filter(({ scenario }) => scenario === 'drain');
  const groups = distinct(drains.map(({ operator }) => operator)).map((title) => {
    const results = drains.filter(({ operator }) => operator === title);
    const [ours, floor] = ['headway', 'floor'].map((side) =>
      median(valuesOf(results, side, figure)),
    );
    return { title, values: [ours ?? 0, peersOf(results, figure) ?? 0, floor ?? 0] };
  });
  return barChart('Jobs drained a second', ['Headway', 'Upstream', 'Floor'], groups);
}
