// Takes each object through what the cluster would: schema, webhooks, first decision and queue.
import type { KubeObject } from '@headway-k8s/core';
import { withApplied, type ReadCache } from '@headway-k8s/core/internal';
import { isExactly } from '@headway-k8s/inspect';
import { jobKindOf } from '@headway-k8s/jobs';
import { firstDecisionRemarks } from './first-decision.js';
import { typoIn } from './our-kinds.js';
import { prepare, type Prepared } from './prepare.js';
import { queueingRemarks, whenIdle } from './queueing.js';
import { asError, isError, type Remark } from './report.js';
import type { CheckContext } from './context.js';
import type { Entry } from './sources.js';
import { stallRemarks } from './stall-annotations.js';
import { unservedRemark } from './unserved.js';
import { admit } from './webhooks.js';

export interface Examined {
  readonly entry: Entry;
  /** Undefined if it was passed over. */
  readonly remarks: readonly Remark[] | undefined;
}

/** Keeps the first remark about each field, which is the most exact. */
function withoutRepeats(remarks: readonly Remark[], misspelt: readonly string[]): Remark[] {
  const plain = (field: string) => field.replace(/\[([^\]]*)\]/g, '.$1');
  const refused = new Set(misspelt.map(plain));
  return remarks.filter((remark) => {
    if (!isError(remark) || !remark.field) return true;
    const isNew = !refused.has(plain(remark.field));
    refused.add(plain(remark.field));
    return isNew;
  });
}

/** What a job is made from, as a TrainJob is from its runtime, may be on a cluster that is not seen. */
function withoutCluster(object: KubeObject, remarks: readonly Remark[]): Remark[] {
  const field = jobKindOf(object)?.rendering?.sourceField;
  const isMissing = (one: Remark) => one.field === field && one.message.endsWith('does not exist');
  if (!field || !remarks.some(isMissing)) return [...remarks];
  const message = 'is in none of these files, so the job is not checked against it';
  return [...remarks.filter((one) => !isMissing(one)), { level: 'warning', field, message }];
}

async function judge(prepared: Prepared, world: ReadCache, context: CheckContext) {
  const { entry, ours, isReadable } = prepared;
  const slip = !ours && typoIn(entry.object);
  if (slip) return [asError(slip)];
  if (ours && !isReadable) return prepared.remarks;

  const { now } = context;
  const namespace = prepared.object.metadata.namespace ?? '';
  const operator = ours?.operator ?? 'queue';
  const queue = await context.partsOf('queue', namespace);
  const runner = await context.partsOf(operator, namespace);
  const rules = [...new Set([runner, queue])].flatMap(({ admission = [] }) => admission);
  const { object, isOfInterest, ...admission } = await admit(rules, prepared.object, world, now);
  if (!ours && !isOfInterest) return undefined;
  if (!isReadable) return prepared.remarks;

  const ofRules = context.connection
    ? admission.remarks
    : withoutCluster(object, admission.remarks);
  const remarks = [...prepared.remarks, ...ofRules];
  if (runner !== queue && !admission.remarks.some(isError)) {
    remarks.push(...(await firstDecisionRemarks(operator, runner.controllers, object, now)));
  }
  const controller = runner.controllers.find(({ kind }) => isExactly(object, kind));
  if (controller?.job)
    remarks.push(...(await stallRemarks(runner.settings, controller, object, world, now)));
  if (!context.connection || remarks.some(isError)) return remarks;

  const absent = controller && world.notInstalled(controller.kind);
  if (absent) return [...remarks, { level: 'blocked', field: 'kind', ...absent } as const];
  return [...remarks, ...(await queueingRemarks(queue.controllers, object, world, now))];
}

/** `namespace` is that of `-n`. Every object sees the others as if they had been applied. */
export async function examine(
  entries: readonly Entry[],
  context: CheckContext,
  namespace?: string,
): Promise<Examined[]> {
  const all: Prepared[] = [];
  for (const entry of entries) all.push(await prepare(entry, context, namespace));
  const suppositions = all.map(({ object, isReadable }) => ({
    object,
    flaw: isReadable ? undefined : `a valid ${object.kind} ${object.metadata.name}`,
  }));
  const world = whenIdle(withApplied(suppositions, context.cluster));

  const objects = entries.map(({ object }) => object);
  const examined: Examined[] = [];
  for (const prepared of all) {
    const { entry, misspelt } = prepared;
    const { connection } = context;
    const judged = await judge(prepared, world, context);
    const isSound = !prepared.ours && !judged?.some(isError);
    const unserved = connection && isSound && unservedRemark(entry.object, objects, connection);
    const remarks = unserved ? [unserved] : judged;
    examined.push({ entry, remarks: remarks && withoutRepeats(remarks, misspelt) });
  }
  return examined;
}
