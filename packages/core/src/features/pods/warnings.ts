import type { Use } from '../../decision/controller.js';
import type { View } from '../../decision/view.js';
import { Event, type Pod } from '../../objects/built-in-kinds.js';
import { truncate } from '../../objects/conditions.js';
import type { Kind } from '../../objects/kind.js';
import { timeOf, type KubeObject } from '../../objects/object.js';

type Reader = Pick<View, 'list'>;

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

const hint = (event: KubeObject) => readPart(event as Event);

/** A field selector has no "or", so these Normal Events take a watch of their own. */
const PullEvent: Kind<Event> = { ...Event, subset: 'pulls' };

/**
 * Watches Warning Events, which are the only record of causes such as a refused Pod or a failed
 * mount. It also watches the starts of image pulls, which show that such a cause is over.
 */
export const warningEvents: Use = {
  kind: Event,
  watch: true,
  fields: { type: 'Warning' },
  hint,
  implies: [{ kind: PullEvent, watch: true, fields: { reason: 'Pulling' }, hint }],
};

export interface Occurrence {
  readonly reason: string;
  readonly message: string;
  readonly seenAt: number;
  /** Set if the Event is about one container of a Pod. */
  readonly container?: string;
}

function latestFirst(view: Reader, kind: Kind<Event>, { metadata }: KubeObject): Occurrence[] {
  const { namespace, uid } = metadata;
  return view
    .list(kind, { namespace, fields: { 'involvedObject.uid': uid } })
    .map(({ reason = '', message = '', lastTimestamp, eventTime, series, involvedObject }) => {
      const seenAt = Math.max(...[lastTimestamp, eventTime, series?.lastObservedTime].map(timeOf));
      const container = /\{(.+)\}$/.exec(involvedObject.fieldPath ?? '')?.[1];
      return { reason, message: truncate(message, MAX_MESSAGE_BYTES), seenAt, container };
    })
    .sort((a, b) => b.seenAt - a.seenAt || (a.message < b.message ? -1 : 1));
}

/**
 * The Warning Events about an object, the latest first. The controller must use `warningEvents`.
 */
export function warningsAbout(view: Reader, object: KubeObject): Occurrence[] {
  return latestFirst(view, Event, object);
}

/** The last image pull that a kubelet began for a Pod. */
export function lastPull(view: Reader, pod: Pod): Occurrence | undefined {
  return latestFirst(view, PullEvent, pod).find(({ reason }) => reason === 'Pulling');
}
