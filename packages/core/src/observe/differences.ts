import type { ApiWrite, Write } from '../decision/plan.js';
import { truncate } from '../objects/conditions.js';
import { describeWrite } from '../writer/describe-write.js';
import { changesBy, changesByApplying, type Change } from './changes.js';

/** Something that Headway would do, and that nobody has done. */
export interface Difference {
  /** Each is told once. It names no value, which may go on changing. */
  readonly topic: string;
  /** While this keeps changing, the other operator is at work and only behind. */
  readonly state: string;
  /** Completes "would". */
  readonly deed: string;
  /** One field of those that the deed changes. */
  readonly detail?: string;
}

const VALUE_BYTES = 100;
const MOST_IN_A_LINE = 10;

export function changesOf(write: ApiWrite): Change[] {
  if (write.verb === 'patch') return changesBy(write.patch ?? {}, write.target);
  return write.verb === 'applyStatus' ? changesByApplying(write.status, write.target) : [];
}

/** Text outside a status may be a secret, as in a Pod template's `env`. */
function describeChange({ path, from, to }: Change): string {
  if (!path.startsWith('status.') && [from, to].some((value) => typeof value === 'string'))
    return path;
  const [was, is] = [from, to].map((value) => truncate(JSON.stringify(value ?? null), VALUE_BYTES));
  return `${path} from ${was} to ${is}`;
}

function ofFields(write: ApiWrite): Difference[] {
  const what = describeWrite(write);
  return changesOf(write).map((change) => ({
    topic: `${what} ${change.path}`,
    state: JSON.stringify([change.from, change.to]),
    deed: what,
    detail: describeChange(change),
  }));
}

/** A thousand Pods that are not made are one difference. */
function ofObjects(writes: readonly ApiWrite[]): Difference[] {
  const deeds = new Map<string, string[]>();
  for (const write of writes) {
    const topic = `${write.verb} ${write.kind.kind}`;
    deeds.set(topic, [...(deeds.get(topic) ?? []), describeWrite(write)]);
  }
  return [...deeds].map(([topic, [first = '', ...more]]) => ({
    topic,
    state: [first, ...more].join(),
    deed: more.length > 0 ? `${first} and ${more.length} more` : first,
  }));
}

export function differencesIn(planned: readonly Write[]): Difference[] {
  const writes = planned.filter((write) => write.verb !== 'act');
  const calls = planned.flatMap((write) => (write.verb === 'act' ? write.action.description : []));
  return [
    ...ofObjects(writes.filter(({ verb }) => verb === 'create' || verb === 'delete')),
    ...calls.map((deed) => ({ topic: deed, state: '', deed })),
    ...writes.flatMap(ofFields),
  ];
}

export function describeDifferences(differences: readonly Difference[]): string {
  const shown = differences.slice(0, MOST_IN_A_LINE);
  const deeds = [...new Set(shown.map(({ deed }) => deed))].map((deed) => {
    const details = shown.flatMap((one) => (one.deed === deed && one.detail) || []);
    return details.length > 0 ? `${deed}: ${details.join(', ')}` : deed;
  });
  const left = differences.length - shown.length;
  return [...deeds, ...(left > 0 ? [`and ${left} more`] : [])].join('; ');
}
