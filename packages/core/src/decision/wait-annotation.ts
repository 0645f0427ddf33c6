import { truncate } from '../objects/conditions.js';
import { isJsonObject } from '../objects/merge-patch.js';
import type { KubeObject } from '../objects/object.js';
import type { WaitReason } from './reason.js';

export const WAIT_ANNOTATION_PREFIX = 'waiting.headway.dev/';
/**
 * Lists the reasons of all operators' waits, since a printer column can show only one annotation.
 */
export const WAIT_SUMMARY = `${WAIT_ANNOTATION_PREFIX}for`;

/** The value of `waiting.headway.dev/<operator>`, as JSON. */
export interface PublishedWait {
  /** May be a reason that this release does not know, written by a later one. */
  readonly reason: WaitReason;
  readonly message: string;
  readonly since: string;
  /**
   * The UID of the object that waits, so that an annotation copied to another object is ignored.
   */
  readonly uid: string;
  /** The end of `message`, if that is a decision's `note` and not part of the cause. */
  readonly note?: string;
}

export const MAX_MESSAGE_BYTES = 2048;
/** Leaves room for the note, since a message that is too long is cut at its end. */
const MAX_BYTES_BEFORE_NOTE = 1400;

export function withoutNote(message: string, note: string | undefined): string {
  return note && message.endsWith(` ${note}`) ? message.slice(0, -note.length - 1) : message;
}

/** Appends a note to a wait's message, and sets `note` to as much of it as fits. */
export function withNote<T extends { readonly message: string }>(
  wait: T,
  note: string | undefined,
): T & Pick<PublishedWait, 'note'> {
  if (!note) return wait;
  const cause = truncate(withoutNote(wait.message, note), MAX_BYTES_BEFORE_NOTE);
  const message = truncate(`${cause} ${note}`, MAX_MESSAGE_BYTES);
  return { ...wait, message, note: message.slice(cause.length + 1) };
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
  const { reason, message, since, uid, note } = value;
  const isWhole =
    typeof reason === 'string' &&
    typeof message === 'string' &&
    typeof since === 'string' &&
    !Number.isNaN(Date.parse(since));
  return isWhole && uid === object.metadata.uid
    ? {
        reason: reason as WaitReason,
        message,
        since,
        uid,
        note: typeof note === 'string' ? note : undefined,
      }
    : undefined;
}

/**
 * What each operator says that this object waits for. Leave `notes` out to quote a wait in another.
 */
export function publishedWaits(
  object: KubeObject,
  { notes = true } = {},
): (Omit<PublishedWait, 'note'> & { operator: string })[] {
  return Object.keys(object.metadata.annotations ?? {})
    .filter((key) => key.startsWith(WAIT_ANNOTATION_PREFIX))
    .flatMap((key) => {
      const operator = key.slice(WAIT_ANNOTATION_PREFIX.length);
      const published = publishedWait(object, operator);
      if (!published) return [];
      const { note, ...wait } = published;
      return [
        { operator, ...wait, message: notes ? wait.message : withoutNote(wait.message, note) },
      ];
    });
}
