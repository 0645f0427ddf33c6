import { Counter } from 'prom-client';
import type { GaugeDescription } from '../decision/controller.js';
import type { CounterAmount } from '../decision/meter.js';
import type { Clock } from '../time/clock.js';
import type { Metrics } from './metrics.js';

interface Options {
  readonly clock: Clock;
  /** How long a new series stays at 0. */
  readonly zeroMs: number;
  /** Adds what is due. */
  readonly beforeScrape: () => Promise<void> | undefined;
}

/** The counters of an operator's meters. They last as long as the process, over all its terms. */
export class MeterCounters {
  private readonly counters: ReadonlyMap<string, { counter: Counter; labels: readonly string[] }>;
  private readonly firstShown = new Map<string, number>();

  constructor(
    { registry }: Metrics,
    descriptions: readonly GaugeDescription[],
    private readonly options: Options,
  ) {
    const collect = options.beforeScrape;
    this.counters = new Map(
      descriptions.map(({ name, help, labels }) => {
        const counter = new Counter({
          name,
          help,
          labelNames: labels,
          registers: [registry],
          collect,
        });
        return [name, { counter, labels }];
      }),
    );
  }

  /** Whether it is of a counter of this release, with no other labels. */
  has({ counter, labels }: CounterAmount): boolean {
    const known = this.counters.get(counter)?.labels;
    return !!known && Object.keys(labels).every((label) => known.includes(label));
  }

  /**
   * Whether a series may rise. `increase()` misses whatever a series has when it is first scraped,
   * and can miss a restart, so each starts at 0 for long enough that every Prometheus sees that.
   */
  hasShownZero(key: string, amount: CounterAmount): boolean {
    const now = this.options.clock.monotonic();
    const since = this.firstShown.get(key);
    if (since !== undefined) return now - since >= this.options.zeroMs;
    this.firstShown.set(key, now);
    this.add({ ...amount, value: 0 });
    return false;
  }

  add({ counter, labels, value }: CounterAmount): void {
    this.counters.get(counter)?.counter.inc(labels, value);
  }
}
