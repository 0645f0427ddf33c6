import type { ApiWrite } from '../decision/plan.js';
import { resourceOf } from '../objects/kind.js';
import type { AcceptedCreates } from './accepted-creates.js';
import { targetOf } from './describe-write.js';
import { send, type Result, type SendContext } from './send.js';

export interface Sent {
  readonly write: ApiWrite;
  readonly result: Result;
}

interface Context extends SendContext {
  readonly acceptedCreates: AcceptedCreates;
}

const MAX_BATCH_SIZE = 32;
/** Of the first batch of creates, unless there is reason to expect a refusal. */
const TRUSTED_BATCH_SIZE = 8;

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return [...groups.values()];
}

async function inBatches<T>(
  items: readonly T[],
  firstSize: number,
  sendOne: (item: T) => Promise<Sent[]>,
  stops: (result: Result) => boolean,
): Promise<Sent[]> {
  const sent: Sent[] = [];
  for (
    let start = 0, size = firstSize;
    start < items.length;
    start += size, size = Math.min(size * 4, MAX_BATCH_SIZE)
  ) {
    const batch = (await Promise.all(items.slice(start, start + size).map(sendOne))).flat();
    sent.push(...batch);
    if (batch.some(({ result }) => stops(result))) break;
  }
  return sent;
}

/** Sends the writes to one object in turn, each on the version that the last returned. */
async function inOrder(
  writes: readonly ApiWrite[],
  status: ApiWrite | undefined,
  context: SendContext,
): Promise<Sent[]> {
  const sent: Sent[] = [];
  let version: string | undefined;
  for (const write of writes) {
    const result = await send(write, version, context);
    sent.push({ write, result });
    if (result.outcome === 'stored' && result.object)
      version = result.object.metadata.resourceVersion;
    // Go on after a refused status, but stop after any other failure, as the next write may rely on
    // it.
    else if (write !== status || result.outcome !== 'refused') break;
  }
  return sent;
}

/**
 * Creates of a kind go in growing batches and stop at the first failure, since what refuses one
 * usually refuses all. The first goes alone, unless the last one in its namespace was stored.
 */
async function createAll(ofKind: readonly ApiWrite[], context: Context): Promise<Sent[]> {
  const { acceptedCreates } = context;
  const [first] = ofKind;
  if (!first) return [];
  const hasFailed = ({ outcome }: Result) => outcome !== 'stored';
  const size = acceptedCreates.hasLike(first) ? TRUSTED_BATCH_SIZE : 1;
  const sent = await inBatches(
    ofKind,
    size,
    (one) => inOrder([one], undefined, context),
    hasFailed,
  );
  acceptedCreates.note(first, !sent.some(({ result }) => hasFailed(result)));
  return sent;
}

/** Writes other than creates may be for different jobs, so the refusal of one stops no other. */
export async function sendAll(
  writes: readonly ApiWrite[],
  status: ApiWrite | undefined,
  context: Context,
): Promise<Sent[]> {
  const creates = groupBy(
    writes.filter(({ verb }) => verb === 'create'),
    ({ kind }) => resourceOf(kind),
  );
  const changes = groupBy(
    writes.filter(({ verb }) => verb !== 'create'),
    targetOf,
  );
  const sent = await Promise.all([
    inBatches(
      changes,
      MAX_BATCH_SIZE,
      (chain) => inOrder(chain, status, context),
      () => context.signal?.aborted ?? false,
    ),
    ...creates.map((ofKind) => createAll(ofKind, context)),
  ]);
  return sent.flat();
}
