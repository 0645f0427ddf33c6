// Finds out what each of a decision's timers will do, by deciding again as if its time had come.
import type { Controller } from '../decision/controller.js';
import type { ApiWrite } from '../decision/plan.js';
import type { Condition } from '../objects/conditions.js';
import type { KubeObject } from '../objects/object.js';
import { contentOf, describeWrite } from '../writer/describe-write.js';
import { decideOffline, type OfflineDecision } from './decide.js';
import type { OfflineContext } from './offline-view.js';

interface Forecast {
  readonly at: number;
  /** What the operator does then, if nothing else changes first. */
  readonly effect: string;
}

interface Status {
  readonly conditions?: readonly Condition[];
  readonly reason?: string;
  readonly message?: string;
}

const MAX_TIMERS = 4;

/** Describes the condition or reason that a status write would set. */
function statusChangeIn(write: ApiWrite): string | undefined {
  if (write.verb === 'create' || write.verb === 'delete') return undefined;
  const next = (write.verb === 'patch' ? write.patch?.['status'] : write.status) as
    | Status
    | undefined;
  const { status: { conditions: old = [] } = {} } = write.target as { status?: Status };
  const gained = next?.conditions?.find(
    ({ type, status }) =>
      status === 'True' && !old.some((one) => one.type === type && one.status === status),
  );
  const name = `${write.kind.kind} ${write.target.metadata.name}`;
  if (gained) return `mark ${name} ${gained.type} (${gained.reason})`;
  return next?.reason ? `end ${name} (${next.reason})` : undefined;
}

function effectOf(before: OfflineDecision, after: OfflineDecision): string | undefined {
  const known = new Set(before.writes.map(contentOf));
  const added = after.writes.filter((write) => !known.has(contentOf(write)));
  const [was, is] = [before, after].map(({ outcome }) =>
    outcome?.state === 'waiting' ? outcome.reason : undefined,
  );
  const change = added.find(({ verb }) => verb === 'delete' || verb === 'create');
  const action = added.map(statusChangeIn).find(Boolean) ?? (change && describeWrite(change));
  if (action) return action;
  if (was !== is && is) return `report ${is}`;
  if (added[0]) return was ? `end the ${was} wait` : describeWrite(added[0]);
  return was === is ? undefined : `end the ${was ?? ''} wait`;
}

export async function forecastTimers(
  context: OfflineContext,
  controller: Controller,
  object: KubeObject,
  present: OfflineDecision,
): Promise<Forecast[]> {
  const times = [...new Set([...present.timers.slice(0, MAX_TIMERS), ...present.timers.slice(-1)])];
  const futures = await Promise.all(
    times.map((now) => decideOffline({ ...context, now }, controller, object)),
  );
  return futures.flatMap((future, index) => {
    const effect = future.outcome && effectOf(futures[index - 1] ?? present, future);
    return effect ? [{ at: times[index] ?? 0, effect }] : [];
  });
}
