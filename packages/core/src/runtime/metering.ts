// Exports the meters' amounts so that, over all leaders, Prometheus' `increase()` sees each once.
// An amount reaches a counter only in a scrape, and only once the checkpoint says that it has.
import type { CounterAmount } from '../decision/meter.js';
import { messageOf } from '../input/user-error.js';
import { sameJson } from '../objects/merge-patch.js';
import type { ObjectName } from '../objects/object.js';
import type { MeterCounters } from '../telemetry/meter-counters.js';
import { sleep } from '../time/clock.js';
import { randomText } from '../time/random.js';
import type { Environment } from '../transport/environment.js';
import { CounterCheckpoint } from './counter-checkpoint.js';
import { MeterReadings, seriesKeyOf } from './meter-readings.js';

export interface MeteringOptions {
  readonly checkpoint: ObjectName;
  readonly counters: MeterCounters;
}

/** After a crash, the next leader has to tell at most this long from timestamps. */
const CHECKPOINT_MS = 15_000;
const LISTING_MS = 500;
const TIMEOUT_MS = 5000;
/** A slow API server must not cost Prometheus the other metrics. A later scrape has the amounts. */
const SCRAPE_WAIT_MS = 2000;

function sameAmounts(amounts: readonly CounterAmount[], stored: Metering['stored']): boolean {
  const byKey = (all: readonly CounterAmount[]) =>
    Object.fromEntries(all.map((amount) => [seriesKeyOf(amount), amount.value]));
  return typeof stored === 'object' && sameJson(byKey(amounts), byKey(stored));
}

export class Metering {
  readonly readings: MeterReadings;
  private readonly checkpoint: CounterCheckpoint;
  /** The checkpoint's amounts, once it has been read. A write that fails may have been stored. */
  private stored: readonly CounterAmount[] | 'unknown' | undefined;
  private saving = Promise.resolve();
  /** Shared by the counters of one scrape, and by scrapes that overlap. */
  private scraping: Promise<void> | undefined;
  private lastWarning?: string;

  constructor(
    private readonly environment: Environment,
    private readonly options: MeteringOptions,
    /** Until every object has been read, the checkpoint must not move past its time. */
    private readonly hasReadAll: () => boolean,
  ) {
    const client = environment.client.with({ timeoutMs: TIMEOUT_MS, rateLimit: undefined });
    const writer = randomText(environment.random, 12);
    this.checkpoint = new CounterCheckpoint(client, options.checkpoint, writer);
    this.readings = new MeterReadings(environment);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const pauseMs = this.hasReadAll() ? CHECKPOINT_MS : LISTING_MS;
      await this.save();
      await sleep(this.environment.clock, pauseMs, signal);
    }
  }

  async beforeScrape(): Promise<void> {
    const waiting = new AbortController();
    this.scraping ??= this.save({ isScrape: true }).finally(() => (this.scraping = undefined));
    await Promise.race([
      this.scraping,
      sleep(this.environment.clock, SCRAPE_WAIT_MS, waiting.signal),
    ]);
    waiting.abort();
  }

  /** Stores the checkpoint. If that fails, the counters stay as they are and nothing is lost. */
  save({ isScrape = false } = {}): Promise<void> {
    this.saving = this.saving
      .then(async () => {
        if (!this.hasReadAll()) return;
        if (!this.stored) await this.takeOver();
        await this.store(isScrape);
        this.lastWarning = undefined;
      })
      .catch((error: unknown) => this.warn(messageOf(error)));
    return this.saving;
  }

  private async takeOver(): Promise<void> {
    const { readings, checkpoint, options } = this;
    const last = await checkpoint.read();
    const { countedTo, unexported } = last ?? { countedTo: readings.startedAt, unexported: [] };
    // Write back what was read, so that no late write of the last leader can count the same time.
    if (!last || readings.hasUseSince(countedTo)) await checkpoint.write({ countedTo, unexported });
    this.stored = unexported;
    readings.add(unexported.filter((amount) => options.counters.has(amount)));
    readings.continueFrom(countedTo);
  }

  private async store(isScrape: boolean): Promise<void> {
    const { readings, options, environment } = this;
    const countedTo = environment.clock.now();
    readings.countTo(countedTo);
    const amounts = [...readings.unexported.values()];
    const isDue = (amount: CounterAmount) =>
      isScrape && options.counters.hasShownZero(seriesKeyOf(amount), amount);
    const due = new Set(amounts.filter(isDue));
    const unexported = amounts.filter((amount) => !due.has(amount));
    if (due.size === 0 && sameAmounts(unexported, this.stored)) return;
    this.stored = 'unknown';
    await this.checkpoint.write({ countedTo, unexported });
    this.stored = unexported;
    readings.add([...due], -1);
    for (const amount of due) options.counters.add(amount);
  }

  private warn(why: string): void {
    const { name, namespace = '' } = this.options.checkpoint;
    if (why !== this.lastWarning)
      this.environment.logger.warn(`cannot store the ConfigMap ${namespace}/${name}: ${why}`);
    this.lastWarning = why;
  }
}
