import { controllerOf, Event, isPodReady } from '@headway-k8s/core';
import type { Connection } from '../cluster/connection.js';
import { readOnce, unseenIn } from '../cluster/reader.js';
import type { Target } from '../cluster/target.js';
import { readParts } from './parts.js';

export interface JobEvent {
  readonly uid: string;
  readonly isWarning: boolean;
  readonly reason: string;
  readonly message: string;
  readonly object: { readonly kind: string; readonly name: string };
  readonly count: number;
  readonly first: string;
  readonly last: string;
}

export interface EventList {
  /** The latest first. */
  readonly events: readonly JobEvent[];
  /** How many of the job's Pods were not asked about. */
  readonly podsLeftOut: number;
  readonly unseen: readonly string[];
}

/** Each object's Events cost a request. */
const MAX_PODS = 8;
const MAX_EVENTS = 500;

/** The client's types have dates where the JSON has text. */
const firstTime = (...times: unknown[]) => times.find((time) => typeof time === 'string') ?? '';

function jobEventOf(event: Event): JobEvent {
  const { metadata, involvedObject, series } = event;
  const first = firstTime(event.firstTimestamp, event.eventTime, metadata.creationTimestamp);
  return {
    uid: metadata.uid,
    isWarning: event.type === 'Warning',
    reason: event.reason ?? '',
    message: event.message ?? '',
    object: { kind: involvedObject.kind ?? '', name: involvedObject.name ?? '' },
    count: series?.count ?? event.count ?? 1,
    first,
    last: firstTime(series?.lastObservedTime, event.lastTimestamp, first),
  };
}

export async function eventsAbout(
  connection: Connection,
  uids: readonly string[],
): Promise<Omit<EventList, 'podsLeftOut'>> {
  const reader = readOnce(connection);
  const { namespace } = connection;
  const listings = await Promise.all(
    [...new Set(uids)].map((uid) =>
      reader.list(Event, { namespace, fields: { 'involvedObject.uid': uid } }),
    ),
  );
  const events = listings
    .flatMap(({ found }) => found.map(jobEventOf).reverse())
    .sort((a, b) => Date.parse(b.last) - Date.parse(a.last))
    .slice(0, MAX_EVENTS);
  return { events, unseen: unseenIn(listings) };
}

/** The Events of a job, its Workloads, and some Pods with their owners. Unready Pods come first. */
export async function readEvents(connection: Connection, target: Target): Promise<EventList> {
  const { job, workloads, pods, unseen } = await readParts(connection, target);
  const asked = pods
    .toSorted((a, b) => Number(isPodReady(a)) - Number(isPodReady(b)))
    .slice(0, MAX_PODS);
  const found = await eventsAbout(connection, [
    ...[job, ...workloads.slice(0, MAX_PODS), ...asked].map(({ metadata }) => metadata.uid),
    ...asked.flatMap((pod) => controllerOf(pod)?.uid ?? []),
  ]);
  return {
    events: found.events,
    podsLeftOut: pods.length - asked.length,
    unseen: [...unseen, ...found.unseen],
  };
}
