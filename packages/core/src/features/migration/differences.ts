import type { Outcome } from '../../decision/outcome.js';
import type { ApiWrite, Write } from '../../decision/plan.js';
import { truncate } from '../../objects/conditions.js';
import { describeWrite } from '../../writer/describe-write.js';
import { changesBy, changesByApplying, type Change } from './changes.js';

/** Something that Headway would do, and that nobody has done. */
export interface Difference {
  /**
   * Identifies the difference, so that it is logged once. It holds no value, since values may keep
   * changing.
   */
  readonly topic: string;
  /** The values involved. While they keep changing, upstream is at work and only behind. */
  readonly state: string;
  /** What Headway would do, as the words after "would". */
  readonly action: string;
  /** One of the fields that the action changes. */
  readonly detail?: string;
}

const VALUE_BYTES = 100;
const MAX_PER_LINE = 10;

const hasBody = (object: object): boolean =>
  Object.keys(object).some((key) => !['apiVersion', 'kind', 'metadata'].includes(key));

export function changesOf(write: ApiWrite): Change[] {
  if (write.verb === 'applyStatus') return changesByApplying(write.status, write.target);
  if (write.verb !== 'patch') return [];
  const { patch = {}, target, subresource } = write;
  // Compare only metadata if that is all that is cached: the whole body is sent whenever our hash
  // of it is missing.
  const isBlind = !subresource && !hasBody(target);
  return changesBy(isBlind ? { metadata: patch['metadata'] ?? {} } : patch, target);
}

/** Omits strings outside the status, which may be secrets, as in a Pod template's `env`. */
function describeChange({ path, from, to }: Change): string {
  if (!path.startsWith('status.') && [from, to].some((value) => typeof value === 'string'))
    return path;
  const [was, is] = [from, to].map((value) => truncate(JSON.stringify(value ?? null), VALUE_BYTES));
  return `${path} from ${was} to ${is}`;
}

function ofFields(write: ApiWrite, commentary: readonly string[]): Difference[] {
  if (write.verb === 'create') return [];
  const matters = ({ path }: Change) =>
    !path.startsWith('status.') || !path.split('.').some((step) => commentary.includes(step));
  return changesOf(write)
    .filter(matters)
    .map((change) => ({
      topic: `${write.target.metadata.uid} ${change.path}`,
      state: JSON.stringify([change.from, change.to]),
      action: describeWrite(write),
      detail: describeChange(change),
    }));
}

/** Groups creates and deletes by kind, so that a thousand missing Pods are one difference. */
function ofObjects(writes: readonly ApiWrite[], uid: string): Difference[] {
  const actions = new Map<string, string[]>();
  for (const write of writes) {
    const topic = `${uid} ${write.verb} ${write.kind.kind}`;
    actions.set(topic, [...(actions.get(topic) ?? []), describeWrite(write)]);
  }
  return [...actions].map(([topic, [first = '', ...more]]) => ({
    topic,
    state: [first, ...more].join(),
    action: more.length > 0 ? `${first} and ${more.length} more` : first,
  }));
}

/** The differences that these writes stand for. `uid` is that of the object being decided. */
export function differencesIn(
  planned: readonly Write[],
  uid: string,
  commentary: readonly string[],
): Difference[] {
  const writes = planned.filter((write) => write.verb !== 'act');
  const calls = planned.flatMap((write) => (write.verb === 'act' ? write.action.description : []));
  return [
    ...ofObjects(
      writes.filter(({ verb }) => verb === 'create' || verb === 'delete'),
      uid,
    ),
    ...calls.map((action) => ({ topic: `${uid} ${action}`, state: '', action })),
    ...writes.flatMap((write) => ofFields(write, commentary)),
  ];
}

/** A wait writes nothing, so it counts as a difference only if it has one of these reasons. */
export function ownWaitIn(outcome: Outcome, uid: string, reasons: readonly string[]): Difference[] {
  if (outcome.state !== 'waiting' || !reasons.includes(outcome.reason)) return [];
  const action = `wait, as ${outcome.reason}: ${outcome.message}`;
  return [{ topic: `${uid} ${outcome.reason}`, state: '', action }];
}

export function describeDifferences(differences: readonly Difference[]): string {
  const shown = differences.slice(0, MAX_PER_LINE);
  const actions = [...new Set(shown.map(({ action }) => action))].map((action) => {
    const details = shown.flatMap((one) => (one.action === action && one.detail) || []);
    return details.length > 0 ? `${action}: ${details.join(', ')}` : action;
  });
  const left = differences.length - shown.length;
  return [...actions, ...(left > 0 ? [`and ${left} more`] : [])].join('; ');
}
