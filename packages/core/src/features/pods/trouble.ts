import type { Blocker } from '../../decision/outcome.js';
import type { Advice } from '../../decision/reason.js';
import type { View } from '../../decision/view.js';
import type { POD_REASONS } from './pod-reasons.js';

export type Reader = Pick<View, 'get' | 'list' | 'reached'>;
export type PodReason = keyof typeof POD_REASONS;

/** What is wrong with one Pod. */
export interface Trouble {
  readonly reason: PodReason;
  /** The words that follow "Pod x". */
  readonly account: string;
  readonly node?: Blocker;
  readonly advice?: Advice;
  /** Set if the Pod runs again, but has not run for long enough to tell that it has recovered. */
  readonly mayBeOver?: boolean;
}

export const detailed = (text: string, detail?: string): string =>
  detail ? `${text}: ${detail.trim()}` : text;
