import { Event } from '../objects/built-in-kinds.js';
import type { KubeObject } from '../objects/object.js';
import type { Use } from './controller.js';
import type { View } from './view.js';

/** Some causes, such as a refused Pod or a failed mount, are told in an Event and nowhere else. */
export const warningEvents: Use = { kind: Event, watch: true, fields: { type: 'Warning' } };

export interface Warning {
  readonly reason: string;
  readonly message: string;
  readonly seenAt: number;
}

/** The Warning Events about an object, the latest first. The controller must use `warningEvents`. */
export function warningsAbout(view: Pick<View, 'list'>, { metadata }: KubeObject): Warning[] {
  const { namespace, uid } = metadata;
  return view
    .list(Event, { namespace, fields: { 'involvedObject.uid': uid } })
    .map(({ reason = '', message = '', lastTimestamp, eventTime, series }) => {
      const times = [lastTimestamp, eventTime, series?.lastObservedTime];
      return { reason, message, seenAt: Math.max(...times.map((t) => Date.parse(t ?? '') || 0)) };
    })
    .sort((a, b) => b.seenAt - a.seenAt || (a.message < b.message ? -1 : 1));
}
