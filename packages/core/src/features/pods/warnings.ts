import type { Use } from '../../decision/controller.js';
import type { View } from '../../decision/view.js';
import { Event } from '../../objects/built-in-kinds.js';
import { truncate } from '../../objects/conditions.js';
import type { KubeObject } from '../../objects/object.js';

const MAX_MESSAGE_BYTES = 1024;
const MAX_NAME_LENGTH = 253;

const ifShort = (text = ''): string | undefined =>
  text.length > MAX_NAME_LENGTH ? undefined : text;

/**
 * Keeps only the fields that are read, each bounded, since tenants can write Events of any size.
 */
function readPart(event: Event): Event {
  const { apiVersion, kind, type, lastTimestamp, eventTime, series, message = '' } = event;
  const { name, namespace, uid, resourceVersion } = event.metadata;
  const about = event.involvedObject;
  return {
    apiVersion,
    kind,
    type,
    lastTimestamp,
    eventTime,
    metadata: { name: ifShort(name) ?? uid, namespace, uid, resourceVersion },
    involvedObject: { uid: ifShort(about.uid), fieldPath: ifShort(about.fieldPath) },
    reason: ifShort(event.reason),
    // Copy the text, because V8 keeps a whole string alive for as long as a slice of it lives.
    message: Buffer.from(truncate(message, MAX_MESSAGE_BYTES)).toString(),
    series: series && { lastObservedTime: series.lastObservedTime },
  } as Event;
}

/**
 * Watches Warning Events, which are the only record of causes such as a refused Pod or a failed
 * mount.
 */
export const warningEvents: Use = {
  kind: Event,
  watch: true,
  fields: { type: 'Warning' },
  hint: (event) => readPart(event as Event),
};

export interface Warning {
  readonly reason: string;
  readonly message: string;
  readonly seenAt: number;
  /** Set if the Event is about one container of a Pod. */
  readonly container?: string;
}

/**
 * The Warning Events about an object, the latest first. The controller must use `warningEvents`.
 */
export function warningsAbout(view: Pick<View, 'list'>, { metadata }: KubeObject): Warning[] {
  const { namespace, uid } = metadata;
  return view
    .list(Event, { namespace, fields: { 'involvedObject.uid': uid } })
    .map(({ reason = '', message = '', lastTimestamp, eventTime, series, involvedObject }) => {
      const times = [lastTimestamp, eventTime, series?.lastObservedTime];
      const seenAt = Math.max(...times.map((t) => Date.parse(t ?? '') || 0));
      const container = /\{(.+)\}$/.exec(involvedObject.fieldPath ?? '')?.[1];
      return { reason, message: truncate(message, MAX_MESSAGE_BYTES), seenAt, container };
    })
    .sort((a, b) => b.seenAt - a.seenAt || (a.message < b.message ? -1 : 1));
}
