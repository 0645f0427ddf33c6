import type { Pod } from './built-in-kinds.js';
import { trueCondition } from './conditions.js';

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

export function isPodReady({ status }: Pod): boolean {
  return trueCondition(status?.conditions, 'Ready') !== undefined;
}
