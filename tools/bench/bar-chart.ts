const COLOURS = ['#1f6feb', '#8c959f', '#d4a72c'];
const WIDTH = 720;
const LABEL_WIDTH = 290;
const VALUE_WIDTH = 60;
const BAR_HEIGHT = 16;
const GAP = 14;
const TOP = 48;

interface Group {
  readonly title: string;
  readonly values: readonly number[];
}

const text = (x: number, y: number, words: string, more = '') =>
  `<text x="${x}" y="${y}"${more}>${words.replace(/[<&]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</text>`;
const bar = (x: number, y: number, width: number, series: number) =>
  `<rect x="${x}" y="${y}" width="${width}" height="${BAR_HEIGHT - 2}" fill="${COLOURS[series]}"/>`;

/** Horizontal bars of up to three series, as SVG for the docs. */
export function barChart(title: string, series: readonly string[], groups: readonly Group[]) {
  const most = Math.max(...groups.flatMap(({ values }) => values));
  const step = series.length * BAR_HEIGHT + GAP;
  const height = TOP + groups.length * step;
  const legend = series.flatMap((name, index) => [
    bar(LABEL_WIDTH + 110 * index, 14, BAR_HEIGHT - 2, index),
    text(LABEL_WIDTH + 110 * index + 20, 26, name),
  ]);
  const bars = groups.flatMap((group, row) => [
    text(12, TOP + row * step + BAR_HEIGHT + 3, group.title),
    ...group.values.flatMap((value, index) => {
      const y = TOP + row * step + index * BAR_HEIGHT;
      const width = Math.round((value / most) * (WIDTH - LABEL_WIDTH - VALUE_WIDTH));
      const label = Number(value.toPrecision(3)).toLocaleString('en');
      return [bar(LABEL_WIDTH, y, width, index), text(LABEL_WIDTH + width + 6, y + 12, label)];
    }),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(12, 26, title, ' font-weight="bold"'),
    ...legend,
    ...bars,
    '</svg>\n',
  ].join('\n');
}
