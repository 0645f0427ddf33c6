// V8's defaults trade memory for speed. Node's flags cannot be given to a script that someone else
// starts, so these are the settings that V8 still reads once it runs.
import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** Both halves together, as on Node 20. Node 24 goes on to 128 MiB. */
const MAX_YOUNG_BYTES = 32 * 2 ** 20;

function isSetByUser(flag: string): boolean {
  const given = [...process.execArgv, process.env['NODE_OPTIONS']].join(' ');
  return given.replaceAll('_', '-').includes(flag);
}

/** Its largest size is fixed at the start, but the factor by which it grows is not. */
function capYoungGeneration(): void {
  let factor = 2;
  new PerformanceObserver(() => {
    const young = getHeapSpaceStatistics().find(({ space_name: name }) => name === 'new_space');
    const wanted = (young?.space_size ?? 0) > MAX_YOUNG_BYTES / 2 ? 1 : 2;
    if (wanted !== factor) setFlagsFromString(`--semi-space-growth-factor=${(factor = wanted)}`);
  }).observe({ type: 'gc' });
}

/** Node 24 would keep the pages that loading the program filled for as long as the process is idle. */
function releaseGarbage(): void {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as (options: object) => void;
  collect({ type: 'major', execution: 'sync', flavor: 'last-resort' });
}

/** For a process that has started, and will now run for long. */
export function keepHeapSmall(): void {
  // By default the heap may grow to four times what is live before it is collected.
  if (!isSetByUser('--heap-growing-percent')) setFlagsFromString('--heap-growing-percent=100');
  if (!isSetByUser('semi-space')) capYoungGeneration();
  releaseGarbage();
}
