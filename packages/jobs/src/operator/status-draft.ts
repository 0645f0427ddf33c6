import { draftOf, progressing, trueCondition } from '@headway-k8s/core';
import type { Announcement, Decision, Draft, KubeObject } from '@headway-k8s/core';

interface WithConditions {
  conditions?: readonly { readonly type: string; readonly status: string }[];
}

/**
 * The status that one pass arrives at, and what to announce once it is stored. Each kind extends it
 * with the changes that its upstream defines.
 */
export class StatusDraft<T extends KubeObject & { readonly status?: WithConditions }> {
  readonly fields: Draft<NonNullable<T['status']>>;
  protected readonly announce: Announcement[] = [];

  constructor(
    protected readonly object: T,
    protected readonly now: number,
  ) {
    this.fields = draftOf((object.status ?? {}) as NonNullable<T['status']>);
  }

  /** Whether a condition is true in the draft. */
  is(type: string): boolean {
    return trueCondition((this.fields as WithConditions).conditions, type) !== undefined;
  }

  event(type: 'Normal' | 'Warning', reason: string, message: string): void {
    this.announce.push({ type, reason, message });
  }

  /** The decision that stores this status. */
  decided(rest: Omit<Decision<T>, 'status' | 'announce'> = { outcome: progressing }): Decision<T> {
    return { ...rest, status: this.fields as Decision<T>['status'], announce: this.announce };
  }

  protected dropCondition(type: string): void {
    const fields = this.fields as WithConditions;
    fields.conditions = fields.conditions?.filter((condition) => condition.type !== type);
  }
}
