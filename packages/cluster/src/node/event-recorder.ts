import { randomBytes } from 'node:crypto';
import { Event, timestamp, type KubeObject } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import { ApiError, WorkQueue, type ApiClient } from '@headway-k8s/core/runtime';
import { EventCorrelator, type Occurrence, type Series } from './event-correlator.js';

const MAX_MESSAGE_LENGTH = 1000;
/** One rate limit for all Nodes, so that thousands of Pods do not overload the API server. */
const ROUTINE_RATE = { perSecond: 10, burst: 100 };
export const MAX_ROUTINE_WAITING = 300;

export interface NodeEvent extends Occurrence {
  /** Set on Events that every healthy Pod has. They may be delayed or dropped. */
  readonly isRoutine?: boolean;
  /** Set on Events that no kubelet emits. Their source is `headway-local-node`. */
  readonly isOwn?: boolean;
}

export type RecordEvent = (event: NodeEvent) => void;

export const normal = (reason: string, message: string): NodeEvent => ({
  type: 'Normal',
  reason,
  message,
});
export const routine = (reason: string, message: string): NodeEvent => ({
  ...normal(reason, message),
  isRoutine: true,
});
export const warning = (reason: string, message: string): NodeEvent => ({
  type: 'Warning',
  reason,
  message,
});
export const ownWarning = (reason: string, message: string): NodeEvent => ({
  ...warning(reason, message),
  isOwn: true,
});

interface Entry {
  readonly name: string;
  readonly series: Series;
  readonly involvedObject: Event['involvedObject'];
  readonly source: { readonly component: string; readonly host?: string };
  isStored: boolean;
}

/** Writes Events. When it falls behind, it drops routine Events and updates of counts. */
export class EventRecorder {
  private readonly waiting = new Map<string, Entry>();
  private readonly urgent: WorkQueue;
  private readonly routine: WorkQueue;

  constructor(client: ApiClient) {
    const queue = (through: ApiClient, concurrency: number) =>
      new WorkQueue({
        concurrency,
        handle: (name) => this.send(name, through),
        // The work queue retries, and the node's other writes already log an outage.
        onError: () => undefined,
        backoff: { firstMs: 500, longestMs: 5000 },
      });
    this.urgent = queue(client.with({}), 8);
    this.routine = queue(client.with({ rateLimit: ROUTINE_RATE }), 2);
  }

  /** Returns a function that records Events on one object, as the kubelet of `host`. */
  on({ apiVersion, kind, metadata }: KubeObject, host?: string): RecordEvent {
    const { name, namespace, uid } = metadata;
    const correlator = new EventCorrelator();
    const entries = new Map<Series, Entry>();
    let hasWarned = false;

    return ({ isRoutine, isOwn, ...occurrence }) => {
      hasWarned ||= occurrence.type === 'Warning';
      const series = correlator.observe(occurrence, Date.now());
      if (!series) return;
      const known = entries.get(series);
      const canWait = known !== undefined || (isRoutine && !hasWarned);
      if (canWait && this.waiting.size >= MAX_ROUTINE_WAITING) return;

      const { fieldPath } = series.latest;
      const entry = known ?? {
        name: `${uid}.${randomBytes(6).toString('hex')}`,
        series,
        involvedObject: { apiVersion, kind, name, namespace, uid, fieldPath },
        source: { component: isOwn ? 'headway-local-node' : 'kubelet', host },
        isStored: false,
      };
      entries.set(series, entry);
      if (this.waiting.has(entry.name)) return;
      this.waiting.set(entry.name, entry);
      (canWait ? this.routine : this.urgent).add(entry.name);
    };
  }

  private async send(name: string, client: ApiClient): Promise<void> {
    const entry = this.waiting.get(name);
    if (!entry) return;
    const { count } = entry.series;
    try {
      await write(entry, client);
    } catch (error) {
      // Do not retry a 4xx, such as in a terminating namespace: it would fail again.
      if (!(error instanceof ApiError) || error.code >= 500 || error.code === 429) throw error;
    }
    if (entry.series.count === count) this.waiting.delete(name);
    else this.routine.add(name);
  }
}

async function write(entry: Entry, client: ApiClient): Promise<void> {
  const { name, series, involvedObject, source } = entry;
  const { type, reason, message } = series.latest;
  const metadata = { name, namespace: involvedObject.namespace ?? 'default' };
  const latest = {
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    count: series.count,
    lastTimestamp: timestamp(series.lastAt),
  };
  if (entry.isStored) {
    try {
      await client.patch(Event, metadata, latest);
      return;
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
    }
  }
  // Set before the request, because a create whose reply is lost may still have been stored.
  entry.isStored = true;
  await client.create(Event, {
    ...latest,
    metadata,
    involvedObject,
    type,
    reason,
    source,
    reportingComponent: source.component,
    reportingInstance: source.host,
    firstTimestamp: timestamp(series.firstAt),
  });
}
