// The last reading of each metered object, and the amounts that have built up from them.
import type { Meter, MeterReading, CounterAmount } from '../decision/meter.js';
import type { Write } from '../decision/plan.js';
import type { View } from '../decision/view.js';
import { messageOf } from '../input/user-error.js';
import type { KubeObject } from '../objects/object.js';
import type { Environment } from '../transport/environment.js';
import { Blocked, NeedsFetch } from './fetcher.js';

export const seriesKeyOf = ({ counter, labels }: CounterAmount): string =>
  JSON.stringify([counter, Object.entries(labels).sort()]);

interface Metered {
  readonly reading: MeterReading<unknown>;
  /** The time up to which its rates have been added. */
  addedTo: number;
}

/** A stored time has whole seconds. */
const TIMESTAMP_STEP_MS = 1000;

export class MeterReadings {
  /** By series, what has been counted and not yet exported. */
  readonly unexported = new Map<string, CounterAmount>();
  readonly startedAt: number;
  private readonly objects = new Map<string, Metered>();
  /** How far earlier leaders have counted, or the first readings that wait to learn it. */
  private earlier: number | NonNullable<MeterReading<unknown>['since']>[] = [];

  constructor(private readonly environment: Environment) {
    this.startedAt = environment.clock.now();
  }

  /** Returns the meter's writes. A meter that fails keeps its last reading, and stops no decision. */
  read(meter: Meter, object: KubeObject, view: View): readonly Write[] {
    const { uid } = object.metadata;
    const last = this.objects.get(uid);
    try {
      const reading = meter.read(object, view, last?.reading.memory);
      if (!reading) return [];
      this.take(uid, reading, view.now());
      return reading.writes ?? [];
    } catch (error) {
      if (error instanceof NeedsFetch) throw error;
      if (!(error instanceof Blocked))
        this.environment.logger.error(`cannot read a meter: ${messageOf(error)}`, { uid });
      return [];
    }
  }

  /** For an object that is gone. */
  close(uid: string): void {
    const last = this.objects.get(uid);
    if (!last) return;
    const now = this.environment.clock.now();
    this.addRates(last, now);
    this.objects.delete(uid);
    if (last.reading.endedAt === undefined) this.log(last.reading, now);
  }

  hasUseSince(countedTo: number): boolean {
    return Array.isArray(this.earlier) && this.earlier.some((since) => since(countedTo).length > 0);
  }

  /** Adds what was used since the last leader's checkpoint. */
  continueFrom(countedTo: number): void {
    const waiting = Array.isArray(this.earlier) ? this.earlier : [];
    this.earlier = countedTo;
    for (const since of waiting) this.add(since(countedTo));
  }

  countTo(now: number): void {
    for (const metered of this.objects.values()) this.addRates(metered, now);
  }

  add(amounts: readonly CounterAmount[], factor = 1): void {
    for (const amount of amounts) {
      const key = seriesKeyOf(amount);
      const value = (this.unexported.get(key)?.value ?? 0) + amount.value * factor;
      if (value > 0) this.unexported.set(key, { ...amount, value });
      else this.unexported.delete(key);
    }
  }

  private take(uid: string, { since, ...reading }: MeterReading<unknown>, now: number): void {
    const last = this.objects.get(uid);
    if (last) this.addRates(last, now);
    else if (since && Array.isArray(this.earlier)) this.earlier.push(since);
    else if (since && typeof this.earlier === 'number') this.add(since(this.earlier));
    this.add(reading.added ?? []);
    this.objects.set(uid, { reading, addedTo: Math.max(now, last?.addedTo ?? 0) });

    const { endedAt } = reading;
    if (endedAt === undefined || last?.reading.endedAt !== undefined) return;
    // An earlier leader has logged those that ended in its own term.
    if (last ?? endedAt > this.startedAt - TIMESTAMP_STEP_MS) this.log(reading, now);
  }

  private addRates(metered: Metered, now: number): void {
    if (now <= metered.addedTo) return;
    this.add(metered.reading.perSecond, (now - metered.addedTo) / 1000);
    metered.addedTo = now;
  }

  private log(reading: MeterReading<unknown>, now: number): void {
    const { message, fields } = reading.summary(now);
    this.environment.logger.info(message, fields);
  }
}
