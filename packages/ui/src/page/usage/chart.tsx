import { BarElement, CategoryScale, Chart, LinearScale, Tooltip } from 'chart.js';
import { useSyncExternalStore } from 'react';
import { Bar } from 'react-chartjs-2';

Chart.register(BarElement, CategoryScale, LinearScale, Tooltip);

export interface Series<Row> {
  readonly title: string;
  /** A custom property of the style sheet, without its dashes. */
  readonly colour: string;
  readonly of: (row: Row) => number;
}

interface Props<Row> {
  readonly label: string;
  readonly rows: readonly Row[];
  readonly series: readonly Series<Row>[];
}

const MAX_BARS = 15;
const dark = matchMedia('(prefers-color-scheme: dark)');

function onSchemeChange(notify: () => void) {
  dark.addEventListener('change', notify);
  return () => dark.removeEventListener('change', notify);
}

/** Stacked bars for the first rows. A table beside it has every figure. */
export function BarChart<Row extends { readonly name: string }>({
  label,
  rows,
  series,
}: Props<Row>) {
  // A canvas does not follow the style sheet, so it is drawn again when the scheme changes.
  useSyncExternalStore(onSchemeChange, () => dark.matches);
  const style = getComputedStyle(document.body);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const font = { family: style.fontFamily, size: 13 };
  const shown = rows.slice(0, MAX_BARS);
  const axis = { stacked: true, border: { display: false } };
  return (
    <div className="chart" style={{ height: 48 + 36 * shown.length }}>
      <Bar
        aria-label={label}
        data={{
          labels: shown.map(({ name }) => name),
          datasets: series.map((one) => ({
            label: one.title,
            data: shown.map(one.of),
            backgroundColor: colour(one.colour),
            maxBarThickness: 20,
          })),
        }}
        options={{
          indexAxis: 'y',
          animation: false,
          maintainAspectRatio: false,
          scales: {
            x: {
              ...axis,
              grid: { color: colour('rule') },
              ticks: { color: colour('faint'), font, maxTicksLimit: 6 },
            },
            y: { ...axis, grid: { display: false }, ticks: { color: colour('text'), font } },
          },
        }}
      />
    </div>
  );
}
