import { isJsonObject } from '../objects/merge-patch.js';
import type { KubeObject } from '../objects/object.js';
import type { WaitReason } from './reason.js';

export const WAIT_ANNOTATION_PREFIX = 'waiting.headway.dev/';
/** The reasons alone, of every operator's wait, which is all that a printer column can show. */
export const WAIT_SUMMARY = `${WAIT_ANNOTATION_PREFIX}for`;

/** The value of `waiting.headway.dev/<operator>`, as JSON. */
export interface PublishedWait {
  /** A later release may have written one that this one does not know. */
  readonly reason: WaitReason;
  readonly message: string;
  readonly since: string;
  /** Of the object that waits, so that a copy on another object is not believed. */
  readonly uid: string;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function publishedWait(object: KubeObject, operator: string): PublishedWait | undefined {
  const text = object.metadata.annotations?.[WAIT_ANNOTATION_PREFIX + operator];
  const value = text && parse(text);
  if (!isJsonObject(value)) return undefined;
  const { reason, message, since, uid } = value;
  const isWhole =
    typeof reason === 'string' &&
    typeof message === 'string' &&
    typeof since === 'string' &&
    !Number.isNaN(Date.parse(since));
  return isWhole && uid === object.metadata.uid
    ? { reason: reason as WaitReason, message, since, uid }
    : undefined;
}

/** What every operator says that this object waits for. */
export function publishedWaits(object: KubeObject): (PublishedWait & { operator: string })[] {
  return Object.keys(object.metadata.annotations ?? {})
    .filter((key) => key.startsWith(WAIT_ANNOTATION_PREFIX))
    .flatMap((key) => {
      const operator = key.slice(WAIT_ANNOTATION_PREFIX.length);
      const wait = publishedWait(object, operator);
      return wait ? [{ operator, ...wait }] : [];
    });
}
