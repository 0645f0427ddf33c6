import type { Answer } from '../cache/kind-cache.js';
import type { Topics } from '../cache/topics.js';
import type { Refusal } from '../decision/view.js';
import { resourceOf, type Kind } from '../objects/kind.js';
import { keyOf, type ObjectName } from '../objects/object.js';

export function targetId(kind: Kind, name: ObjectName): string {
  return `${resourceOf(kind)} ${keyOf(name)}`;
}

/** The current refusals, by the object that was written, for `view.refusal`. */
export class Refusals {
  private readonly byTarget = new Map<string, readonly Refusal[]>();

  constructor(private readonly topics: Topics) {}

  read(kind: Kind, name: ObjectName): Answer<Refusal | undefined> {
    const target = targetId(kind, name);
    return { value: this.byTarget.get(target)?.[0], topic: `refusal ${target}` };
  }

  replace(target: string, old: Refusal | undefined, next: Refusal | undefined): void {
    const before = this.byTarget.get(target) ?? [];
    const after = (
      old ? before.map((refusal) => (refusal === old ? next : refusal)) : [...before, next]
    ).filter((refusal) => refusal !== undefined);
    if (after.length > 0) this.byTarget.set(target, after);
    else this.byTarget.delete(target);
    if (before[0]?.message !== after[0]?.message) this.topics.publish(`refusal ${target}`);
  }
}
