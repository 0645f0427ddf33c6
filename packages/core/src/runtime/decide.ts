import { ByteBudget } from '../cache/byte-budget.js';
import type { Caches } from '../cache/caches.js';
import type { Subscriber } from '../cache/topics.js';
import type { Controller } from '../decision/controller.js';
import { meterOf } from '../decision/meter.js';
import { settled, waiting, type Outcome } from '../decision/outcome.js';
import { patchStatus } from '../decision/plan.js';
import type { ApiWrite, Decision, GaugeSample, Write } from '../decision/plan.js';
import { messageOf } from '../input/user-error.js';
import { kindId, type Kind } from '../objects/kind.js';
import type { KubeObject, ObjectName } from '../objects/object.js';
import { changesNothing, describeWrite, nameWritten } from '../writer/describe-write.js';
import type { ActWrite } from './actions.js';
import { Blocked, Fetcher } from './fetcher.js';
import type { MeterReadings } from './meter-readings.js';
import { TrackedView, type ObjectHistory, type ViewSources } from './tracked-view.js';

/** A decision, with its writes built and all that it read. */
export interface Plan {
  readonly outcome: Outcome;
  readonly status?: ApiWrite;
  readonly isStatusAwaited?: boolean;
  readonly writes: readonly ApiWrite[];
  readonly actions: readonly ActWrite[];
  readonly note?: string;
  readonly samples?: readonly GaugeSample[];
  readonly view: TrackedView;
  /** Set if the decision read something that no watch covers. */
  readonly fetched: boolean;
  /** The CPU time that deciding took, over all its tries. */
  readonly cpuMs: number;
  /** Set if the decision threw. */
  readonly error?: unknown;
}

/**
 * The most writes in one pass, so that a huge job's deadline or suspend does not wait behind its
 * creates.
 */
const MAX_WRITES = 250;

function takeWrites(
  planned: Iterable<Write>,
  isHeld: (write: ApiWrite) => boolean,
): Pick<Plan, 'writes' | 'actions'> {
  const writes: ApiWrite[] = [];
  const actions: ActWrite[] = [];
  let room = MAX_WRITES;
  for (const write of planned) {
    if (write.verb === 'act') actions.push(write);
    else if (changesNothing(write)) continue;
    else writes.push(write);
    // Changes in backoff do not count, or enough of them would starve the rest. Creates do, as
    // there may be no end to them.
    const isFree = write.verb !== 'act' && write.verb !== 'create' && isHeld(write);
    if (!isFree && --room === 0) break;
  }
  return { writes, actions };
}

/**
 * Refuses a write outside the object's namespace, where the operator has rights that the object's
 * author may lack.
 */
function keepInNamespace(write: ApiWrite, { metadata: { namespace } }: KubeObject): void {
  if (namespace && write.kind.namespaced && nameWritten(write).namespace !== namespace)
    throw new Error(`an object in namespace ${namespace} may not ${describeWrite(write)}`);
}

/**
 * `usesOf` keeps a kind whole if it may be patched, so this only stops a patch that is not
 * declared.
 */
function refuseProjectedBase(write: ApiWrite, caches: Caches): void {
  if (write.verb === 'create' || write.verb === 'delete') return;
  const { kind, target } = write;
  const isProjected = caches
    .holding(kind)
    .some(
      (cache) =>
        cache.projection &&
        (cache.id === kindId(kind) || cache.get(target.metadata).value === target),
    );
  if (isProjected)
    throw new Error(`cannot ${describeWrite(write)} from a projection; declare the verb in "uses"`);
}

/** Whether a write would create a large object that the cache has no room for. */
function overfills(write: ApiWrite, caches: Caches): boolean {
  return (
    write.verb === 'create' &&
    !caches.budget.hasRoom(write.manifest.metadata.namespace) &&
    caches.holding(write.kind).some(({ kind }) => !kind.metadataOnly) &&
    ByteBudget.counts(write.manifest)
  );
}

type Built = Omit<Plan, 'view' | 'fetched' | 'cpuMs' | 'error'> & { confirm?: boolean };

export function planOf(
  kind: Kind,
  object: KubeObject,
  {
    outcome,
    status = {},
    isStatusAwaited,
    announce,
    writes = [],
    confirm,
    note,
    samples,
  }: Decision<KubeObject & { status?: object }>,
  isHeld: (write: ApiWrite) => boolean,
): Built {
  const statusWrite = patchStatus<KubeObject & { status?: object }>(kind, object, status, {
    announce,
  }) as ApiWrite;
  const taken = takeWrites(writes, isHeld);
  for (const write of taken.writes) keepInNamespace(write, object);
  return {
    outcome,
    isStatusAwaited,
    confirm,
    note,
    samples,
    status: changesNothing(statusWrite) ? undefined : statusWrite,
    ...taken,
  };
}

interface Request {
  readonly controller: Controller;
  readonly name: ObjectName;
  readonly uid: string;
  readonly subscriber: Subscriber;
  readonly history?: ObjectHistory;
  readonly readings?: MeterReadings;
  readonly isHeld: (write: ApiWrite) => boolean;
  readonly signal: AbortSignal;
}

/**
 * Decides for one object, and subscribes it to what was read. It writes nothing and never throws.
 */
export async function decide(sources: ViewSources, request: Request): Promise<Plan> {
  const { controller, name, uid, subscriber, history, isHeld, signal } = request;
  const { caches, clock } = sources;
  const fetcher = new Fetcher(sources, caches);
  const nothing = { writes: [], actions: [] };
  let view = new TrackedView(sources, fetcher, history);
  let cpuMs = 0;

  const attempt = (): Built => {
    const cpuBefore = clock.cpuTime?.() ?? 0;
    view = new TrackedView(sources, fetcher, history);
    try {
      const object = view.get(controller.kind, name);
      if (object?.metadata.uid !== uid) return { outcome: settled, ...nothing };
      const meter = meterOf(controller);
      const meterWrites = (meter && request.readings?.read(meter, object, view)) ?? [];
      const decided = planOf(controller.kind, object, controller.decide(object, view), isHeld);
      const isIdle = meterWrites.length > 0 && !decided.status && decided.writes.length === 0;
      const plan = isIdle
        ? { ...decided, writes: takeWrites(meterWrites, isHeld).writes }
        : decided;
      for (const write of plan.writes) refuseProjectedBase(write, caches);
      if (plan.writes.some((write) => overfills(write, caches)))
        throw fetcher.cacheFull(name.namespace);
      return plan;
    } finally {
      // Subscribe in the same turn as the reads, so that no change is missed. Keep the earlier
      // topics for now, since a try that stops to fetch has not made all its reads.
      caches.topics.widen(subscriber, view.topics);
      cpuMs += (clock.cpuTime?.() ?? 0) - cpuBefore;
    }
  };

  try {
    for (const confirmed = new Set<string>(); ;) {
      const { confirm, ...plan } = await fetcher.run(attempt, signal);
      const doesSomething =
        plan.status ?? plan.actions[0] ?? plan.writes.find((write) => !isHeld(write));
      const unconfirmed =
        confirm && doesSomething ? [...view.allReads()].filter(([id]) => !confirmed.has(id)) : [];
      if (unconfirmed.length === 0) return { ...plan, view, cpuMs, fetched: fetcher.hasFetched };
      await caches
        .refresh(
          unconfirmed.map(([, read]) => read),
          signal,
        )
        .catch((error: unknown) => {
          fetcher.hasFetched = true;
          throw new Blocked({
            reason: 'ReadFailed',
            message: `cannot confirm the next step: ${messageOf(error)}`,
          });
        });
      for (const [id] of unconfirmed) confirmed.add(id);
    }
  } catch (error) {
    const ended = { ...nothing, view, cpuMs, fetched: fetcher.hasFetched };
    if (error instanceof Blocked) return { ...ended, outcome: { state: 'waiting', ...error.wait } };
    return {
      ...ended,
      error,
      outcome: waiting(
        'OperatorError',
        `the operator cannot decide what to do: ${messageOf(error)}`,
      ),
    };
  } finally {
    caches.topics.subscribe(subscriber, view.topics);
  }
}
