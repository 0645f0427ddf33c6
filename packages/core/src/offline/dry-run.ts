import type { Wait } from '../decision/outcome.js';
import type { ApiWrite } from '../decision/plan.js';
import { messageOf } from '../input/user-error.js';
import { metadataOf } from '../objects/kind.js';
import { controllerOf, type KubeObject } from '../objects/object.js';
import { ApiError } from '../transport/api-error.js';
import { describeWrite, nameWritten } from '../writer/describe-write.js';
import { nameTaken, waitFor } from '../writer/failed-writes.js';
import { request } from '../writer/send.js';
import type { Snapshot } from './snapshot.js';

interface DryRunResult {
  /** The wait that the operator would be in, if the write cannot go through. */
  readonly refusal?: Wait;
  /** Why the dry run could not be made. */
  readonly unseen?: string;
}

/**
 * Refusals for the caller's lack of rights. They say nothing about the operator, whose rights
 * differ.
 */
const LACKS_RIGHTS =
  /cannot \w+ resource "|attempting to grant RBAC|cannot set (blockOwner|an ownerRef)/;

/**
 * Finds an object that already has a create's name. A read works even for a user who may not
 * create.
 */
async function nameHolderOf(snapshot: Snapshot, write: ApiWrite): Promise<KubeObject | undefined> {
  if (write.verb !== 'create' || !write.manifest.metadata.name) return undefined;
  const [holder] = (await snapshot.get(metadataOf(write.kind), nameWritten(write))).found ?? [];
  if (!holder) return undefined;
  // The holder may be this same child, which the operator created after the decision's reads.
  const isOwn = controllerOf(holder)?.uid === (controllerOf(write.manifest)?.uid ?? '');
  return isOwn && !holder.metadata.deletionTimestamp ? undefined : holder;
}

/** What the API server would say to a planned write. It stores nothing. */
export async function dryRun(snapshot: Snapshot, write: ApiWrite): Promise<DryRunResult> {
  const holder = await nameHolderOf(snapshot, write);
  if (holder) return { refusal: nameTaken(write, holder) };
  try {
    await request(write, undefined, { client: snapshot.client, dryRun: true });
    return {};
  } catch (error) {
    const untried = `a dry run to ${describeWrite(write)}`;
    if (!(error instanceof ApiError)) return { unseen: `${untried}: ${messageOf(error)}` };
    if (LACKS_RIGHTS.test(error.message)) return { unseen: `${untried}: forbidden` };
    const isOvertaken = error.code === 409 || (error.code === 404 && write.verb !== 'create');
    return isOvertaken ? {} : { refusal: waitFor(write, error) };
  }
}
