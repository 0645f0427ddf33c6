// Whether a preemptor's Pods could start. Nobody is evicted for Pods that plainly could not.
import { isDnsSubdomain, PriorityClass, Secret, type View } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import type { Reference } from '../../model/requests/references.js';
import { verdictThat, type SchedulerVerdict } from '../../model/workload/verdict.js';
import { presenceSource, type Lookup, type Presence } from './references.source.js';

/** Bounds the requests that one tenant can cause. An object past it counts as existing. */
const MAX_LOOKUPS_IN_NAMESPACE = 256;

export const UNANSWERED = 'unanswered';

function whyUnusable({ key }: Reference, { exists, isTerminating, keys }: Presence) {
  if (!exists) return 'does not exist';
  if (isTerminating) return 'is being deleted';
  return key === undefined || keys?.includes(key) ? undefined : `has no key ${key}`;
}

/** The lookups of one cycle. */
export class ReferenceChecks {
  private readonly asked = new Map<string, Set<string>>();

  constructor(
    private readonly view: View,
    private readonly settings: QueueSettings,
  ) {}

  /** Undefined if nothing is known to be missing, which includes a lookup that failed. */
  check(
    namespace: string,
    references: readonly Reference[],
  ): SchedulerVerdict | typeof UNANSWERED | undefined {
    let isAnswered = true;
    for (const missing of references) {
      const { kind, name } = missing;
      const presence = this.lookUp({ kind, namespace, name });
      if (presence === UNANSWERED) isAnswered = false;
      const why = typeof presence === 'object' && whyUnusable(missing, presence);
      if (!why) continue;
      const object = `${kind} ${kind === PriorityClass.kind ? '' : `${namespace}/`}${name}`;
      return { ...verdictThat('PreemptorCannotStart', `${object} ${why}`), missing };
    }
    return isAnswered ? undefined : UNANSWERED;
  }

  private lookUp(lookup: Lookup): Presence | typeof UNANSWERED | undefined {
    if (!isDnsSubdomain(lookup.name)) return { exists: false };
    if (lookup.kind === Secret.kind && !this.settings.checksSecrets) return undefined;
    const question = JSON.stringify(lookup);
    const asked = this.asked.get(lookup.namespace) ?? new Set();
    if (asked.size >= MAX_LOOKUPS_IN_NAMESPACE && !asked.has(question)) return undefined;
    this.asked.set(lookup.namespace, asked.add(question));
    const reading = this.view.poll(presenceSource, question);
    if (!reading) return UNANSWERED;
    return reading.ok ? reading.answer : undefined;
  }
}
