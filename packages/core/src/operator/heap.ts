// Tunes V8 for memory over speed. We cannot give Node flags when someone else starts the script, so
// this uses only the settings that V8 still reads at run time.
import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** The limit for both semi-spaces together, as on Node 20. Node 24 would grow them to 128 MiB. */
const MAX_YOUNG_BYTES = 32 * 2 ** 20;

function isSetByUser(flag: string): boolean {
  const given = [...process.execArgv, process.env['NODE_OPTIONS']].join(' ');
  return given.replaceAll('_', '-').includes(flag);
}

/**
 * Caps the young generation through its growth factor, since its maximum size is fixed at start-up.
 */
function capYoungGeneration(): void {
  let factor = 2;
  new PerformanceObserver(() => {
    const young = getHeapSpaceStatistics().find(({ space_name: name }) => name === 'new_space');
    const wanted = (young?.space_size ?? 0) > MAX_YOUNG_BYTES / 2 ? 1 : 2;
    if (wanted !== factor) setFlagsFromString(`--semi-space-growth-factor=${(factor = wanted)}`);
  }).observe({ type: 'gc' });
}

/**
 * Collects start-up garbage once. Node 24 would keep those pages for as long as the process is
 * idle.
 */
function releaseGarbage(): void {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as (options: object) => void;
  collect({ type: 'major', execution: 'sync', flavor: 'last-resort' });
}

/** Call it once start-up is over, in a process that will run for long. */
export function keepHeapSmall(): void {
  // By default the heap may grow to four times what is live before it is collected.
  if (!isSetByUser('--heap-growing-percent')) setFlagsFromString('--heap-growing-percent=100');
  if (!isSetByUser('semi-space')) capYoungGeneration();
  releaseGarbage();
}
