// Exports the meters' amounts so that, over all leaders, Prometheus' `increase()` sees each once.
// An amount reaches a counter only in a scrape, and only once the checkpoint says that it has.
import type { CounterAmount } from '../decision/meter.js';
import { messageOf } from '../input/user-error.js';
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
const TIMEOUT_MS = 5000;
/** A slow API server must not cost Prometheus the other metrics. A later scrape has the amounts. */
const SCRAPE_WAIT_MS = 2000;

export class Metering {
  readonly readings: MeterReadings;
  private readonly checkpoint: CounterCheckpoint;
  private hasTakenOver = false;
  private isCheckpointEmpty = true;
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
      await this.save();
      await sleep(this.environment.clock, CHECKPOINT_MS, signal);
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
        if (!this.hasTakenOver) await this.takeOver();
        if (this.hasReadAll()) await this.store(isScrape);
        this.lastWarning = undefined;
      })
      .catch((error: unknown) => this.warn(messageOf(error)));
    return this.saving;
  }

  /** Writes what it has read, so that a late write of the last leader cannot follow. */
  private async takeOver(): Promise<void> {
    const last = await this.checkpoint.read();
    const countedTo = last?.countedTo ?? this.readings.startedAt;
    const unexported = last?.unexported ?? [];
    await this.checkpoint.write({ countedTo, unexported });
    this.hasTakenOver = true;
    this.isCheckpointEmpty = unexported.length === 0;
    this.readings.add(unexported.filter((amount) => this.options.counters.has(amount)));
    this.readings.continueFrom(countedTo);
  }

  private async store(isScrape: boolean): Promise<void> {
    const { readings, options, environment } = this;
    const countedTo = environment.clock.now();
    readings.countTo(countedTo);
    const amounts = [...readings.unexported.values()];
    if (amounts.length === 0 && this.isCheckpointEmpty) return;
    const isDue = (amount: CounterAmount) =>
      isScrape && options.counters.hasShownZero(seriesKeyOf(amount), amount);
    const due = new Set(amounts.filter(isDue));
    const unexported = amounts.filter((amount) => !due.has(amount));
    // A write that fails may have been stored all the same.
    this.isCheckpointEmpty = false;
    await this.checkpoint.write({ countedTo, unexported });
    this.isCheckpointEmpty = unexported.length === 0;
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
