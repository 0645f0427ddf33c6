import type { EventAnnouncement } from '../decision/plan.js';
import { messageOf } from '../input/user-error.js';
import { Event } from '../objects/built-in-kinds.js';
import { truncate } from '../objects/conditions.js';
import { timestamp, type KubeObject, type ObjectName } from '../objects/object.js';
import { sleep } from '../time/clock.js';
import { randomText } from '../time/random.js';
import { hasCode, NoAnswer } from '../transport/api-error.js';
import type { Environment } from '../transport/environment.js';

/** The Events of one object, type and reason. */
interface Series {
  /** When the series' burst allowance will be full again, on the monotonic clock. */
  refilledAt: number;
  last?: { readonly name: ObjectName; readonly message: string; count: number; sentAt: number };
}

const BURST = 25;
const REFILL_MS = 300_000;
/** A repeated Event only raises the first one's count, which is sent this often at most. */
const REPEAT_MS = 60_000;
const MAX_OBJECTS = 4096;
const MAX_PENDING = 1000;
const MESSAGE_BYTES = 1024;
const RETRY_MS = [1000, 5000, 15_000];

/**
 * Sends Events in the background. They may be dropped, so conditions and waits hold what matters.
 */
export class EventRecorder {
  /** By the object's UID, the least recent first. */
  private readonly series = new Map<string, Map<string, Series>>();
  private readonly pending = new Set<Promise<void>>();

  constructor(
    private readonly reporter: string,
    private readonly environment: Environment,
    private readonly signal: AbortSignal,
  ) {}

  record(object: KubeObject, { type, reason, message: whole }: EventAnnouncement): void {
    const { client, clock, random } = this.environment;
    const { signal } = this;
    const message = truncate(whole, MESSAGE_BYTES);
    const now = clock.monotonic();
    const stamp = timestamp(clock.now());
    const series = this.seriesOf(object.metadata.uid, `${type} ${reason}`);
    const repeated = series.last?.message === message ? series.last : undefined;
    if (repeated) repeated.count++;
    if (repeated && now - repeated.sentAt < REPEAT_MS) return;
    if (series.refilledAt - now > (BURST - 1) * REFILL_MS) return;
    series.refilledAt = Math.max(series.refilledAt, now) + REFILL_MS;

    const { apiVersion, kind, metadata } = object;
    const last = repeated ?? {
      name: {
        name: `${
          metadata.name
            .slice(0, 200)
            .replace(/[^a-z0-9]+/g, '-')
            .replace(/^-|-$/g, '') || 'object'
        }.${randomText(random, 12)}`,
        namespace: metadata.namespace ?? 'default',
      },
      message,
      count: 1,
      sentAt: now,
    };
    series.last = Object.assign(last, { sentAt: now });
    const tally = { count: last.count, lastTimestamp: stamp };
    const create = (): Promise<unknown> =>
      client.create(
        Event,
        {
          metadata: last.name,
          involvedObject: {
            apiVersion,
            kind,
            name: metadata.name,
            namespace: metadata.namespace,
            uid: metadata.uid,
          },
          type,
          reason,
          message,
          firstTimestamp: stamp,
          ...tally,
          action: 'Reconciling',
          source: { component: this.reporter },
          reportingComponent: this.reporter,
        },
        { signal },
      );
    const count = (): Promise<unknown> =>
      client.patch(Event, last.name, tally, { signal }).catch((error: unknown) => {
        // Create the Event again, since the API server drops it after an hour.
        if (hasCode(error, 404)) return create();
        throw error;
      });
    this.dispatch(repeated ? count : create);
  }

  /** Forgets the Events of an object that is gone. */
  forget(uid: string): void {
    this.series.delete(uid);
  }

  async drain(): Promise<void> {
    await Promise.all(this.pending);
  }

  private seriesOf(uid: string, id: string): Series {
    const ofObject = this.series.get(uid) ?? new Map<string, Series>();
    this.series.delete(uid);
    this.series.set(uid, ofObject);
    const [oldest] = this.series.keys();
    if (oldest && this.series.size > MAX_OBJECTS) this.forget(oldest);
    const series = ofObject.get(id) ?? { refilledAt: -Infinity };
    ofObject.set(id, series);
    return series;
  }

  private dispatch(send: () => Promise<unknown>): void {
    if (this.pending.size >= MAX_PENDING) return;
    const sending = this.deliver(send).finally(() => this.pending.delete(sending));
    this.pending.add(sending);
  }

  private async deliver(send: () => Promise<unknown>): Promise<void> {
    const { clock, logger } = this.environment;
    for (const delay of [...RETRY_MS, undefined]) {
      try {
        await send();
        return;
      } catch (error) {
        if (delay === undefined || !(error instanceof NoAnswer) || this.signal.aborted) {
          // A 409 is our own earlier try, whose reply was lost.
          if (!hasCode(error, 409)) logger.warn(`cannot record an Event: ${messageOf(error)}`);
          return;
        }
        await sleep(clock, delay, this.signal);
      }
    }
  }
}
