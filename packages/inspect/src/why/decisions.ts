// Asks one controller what it makes of an object.
import { describeReason, publishedWaits, timestamp } from '@headway-k8s/core';
import type { Controller, Kind, KubeObject, Wait } from '@headway-k8s/core';
import {
  describeWrite,
  dryRun,
  elaborate,
  forecastTimers,
  decideOffline,
  usesOf,
} from '@headway-k8s/core/internal';
import type { OfflineDecision } from '@headway-k8s/core/internal';
import { WAIT_REASONS } from '@headway-k8s/jobs';
import { resultOfAny } from '../objects/job-state.js';
import { isExactly, refOf, refTo, timeOf, titleOf } from '../cluster/ref.js';
import { type Diagnosis } from './diagnosis.js';
import { absenceOf, type Leader } from './leaders.js';
import { type Finding, type Timer } from './report.js';

export interface ControllerFindings {
  /** Set if no operator is running to take the next step. */
  readonly absence?: Finding;
  readonly findings: readonly Finding[];
  /** A write that is planned but not yet made. It is shown only if there is no other finding. */
  readonly pending?: Finding;
  readonly timers: readonly Timer[];
}

export const NO_FINDINGS: ControllerFindings = { findings: [], timers: [] };

type Writes = OfflineDecision['writes'];

const MAX_DRY_RUNS_PER_KIND = 2;

const makesOrDeletes = ({ verb }: Writes[number]) => verb === 'create' || verb === 'delete';

export function offlineContextOf(diagnosis: Diagnosis, controllers: readonly Controller[]) {
  return { snapshot: diagnosis.snapshot, now: diagnosis.now, uses: usesOf({ controllers }) };
}

export function findingOf(object: KubeObject, wait: Wait, kinds: readonly Kind[]): Finding {
  const { reason, message, since, advice } = wait;
  const blockers = (wait.blockers ?? []).flatMap((blocker) => {
    const kind = kinds.find((one) => one.kind === blocker.kind);
    return kind ? [refTo(kind, blocker)] : [];
  });
  return { reason, message, since, advice, blockers, object: refOf(object) };
}

/** What operators have written on an object, each with the operator's name. */
export function publishedOn(object: KubeObject): (Finding & { operator: string })[] {
  return publishedWaits(object).map(({ operator, reason, message, since }) => ({
    operator,
    reason,
    message,
    since: timeOf(since),
    object: refOf(object),
    facts: [`This is from its annotation waiting.headway.dev/${operator}.`],
  }));
}

function wakesOn({ blockers = [] }: Finding, { reads }: OfflineDecision): string {
  const read = [...new Set(reads.map(({ kind }) => kind.kind))].filter((kind) => kind !== 'Event');
  if (blockers.length > 0) return `a change to ${blockers.slice(0, 3).map(titleOf).join(' or ')}`;
  return `a change to it${read.length > 0 ? `, or to what it depends on (${read.join(', ')})` : ''}`;
}

async function decideOn(
  diagnosis: Diagnosis,
  actor: string,
  controller: Controller,
  controllers: readonly Controller[],
  object: KubeObject,
) {
  const stage = offlineContextOf(diagnosis, controllers);
  const rehearsal = await decideOffline(stage, controller, object);
  const { outcome } = rehearsal;
  diagnosis.note(rehearsal.unseen);
  if (!outcome) diagnosis.noteUndecided(rehearsal.unseen);
  const kinds = stage.uses.map(({ kind }) => kind);
  const found = outcome?.state === 'waiting' ? findingOf(object, outcome, kinds) : undefined;
  const timers = (await forecastTimers(stage, controller, object, rehearsal)).map(
    ({ at, effect }) => ({
      at: timestamp(at),
      effect: `${actor} will ${effect}`,
    }),
  );
  // A job's controller may add what its waits must not quote. queueing.ts asks a Workload's.
  const { facts } = found && controller.job ? await elaborate(stage, controller, object) : {};
  const own = found && {
    ...found,
    ...(facts?.length && { facts }),
    wakes: wakesOn(found, rehearsal),
  };
  return { rehearsal, kinds, timers, own };
}

/** Asks our model of one of Kubernetes' own controllers. Its writes are not dry-run. */
export async function askBuiltIn(
  diagnosis: Diagnosis,
  controller: Controller,
  object: KubeObject,
): Promise<ControllerFindings> {
  const { own, timers } = await decideOn(diagnosis, 'Kubernetes', controller, [controller], object);
  return { findings: own ? [own] : [], timers };
}

/**
 * The first few writes of each verb and kind, since a thousand Pods are refused for the same reason
 * as one.
 */
function sampleOf(writes: Writes): Writes {
  const counts = new Map<string, number>();
  return writes.filter(({ verb, kind }) => {
    const count = (counts.get(verb + kind.kind) ?? 0) + 1;
    counts.set(verb + kind.kind, count);
    return count <= MAX_DRY_RUNS_PER_KIND;
  });
}

export async function askOperator(
  diagnosis: Diagnosis,
  leader: Leader,
  object: KubeObject,
): Promise<ControllerFindings | undefined> {
  const { operator, controllers, is } = leader;
  const controller = controllers.find(({ kind }) => isExactly(object, kind));
  if (!controller) return undefined;
  const actor = `the ${operator} operator`;
  const decided = await decideOn(diagnosis, actor, controller, controllers, object);
  const { rehearsal, own, kinds, timers } = decided;
  const { writes, outcome, recalled } = rehearsal;

  // Upstream's operator makes the same children as ours, but writes other statuses and annotations.
  const expected = is === 'headway' ? writes : writes.filter(makesOrDeletes);
  const trials = await Promise.all(
    sampleOf(expected).map((one) => dryRun(diagnosis.snapshot, one)),
  );
  diagnosis.note([trials.find(({ unseen }) => unseen)?.unseen]);
  const refusal = trials.find((trial) => trial.refusal)?.refusal;
  const refused = refusal && {
    ...findingOf(object, refusal, kinds),
    isRoot: true,
    wakes: 'a retry, within a minute of the cause going',
  };

  const step = writes.find(makesOrDeletes);
  const published = publishedOn(object).find((wait) => wait.operator === operator);
  const fresh = refused ?? own;
  const isSame = published?.reason === fresh?.reason;
  const knowsMore =
    !outcome ||
    (!refused &&
      is !== 'lapsed' &&
      (!!step || describeReason(WAIT_REASONS, published?.reason ?? '')?.onlyInOperator));
  const dated = fresh && {
    ...fresh,
    since: fresh.since ?? (isSame ? published?.since : undefined),
    // The stored message quotes the outside system, which this command does not call.
    message: isSame && recalled && published ? published.message : fresh.message,
  };

  const first = step ?? ((object as { status?: object }).status ? undefined : writes[0]);
  const undone = first && describeWrite(first);
  const isAtRest = resultOfAny(object) !== undefined && writes.length + timers.length === 0;
  const isElsewhere = own?.reason === 'ManagedElsewhere';
  return {
    absence: isAtRest || isElsewhere ? undefined : absenceOf(diagnosis, leader, object, undone),
    findings: [published && knowsMore && !isSame ? published : [], dated ?? []].flat(),
    pending: step && {
      reason: 'StepPending',
      message: `The ${operator} operator has yet to ${describeWrite(step)}.`,
      object: refOf(object),
    },
    timers,
  };
}
