// Some faults are found by a controller and by no webhook, as all of a RayCronJob's are.
import type { Controller, KubeObject } from '@headway-k8s/core';
import { decideOffline, usesOf } from '@headway-k8s/core/internal';
import { isExactly } from '@headway-k8s/inspect';
import { RUNTIME_KINDS } from '@headway-k8s/jobs';
import { asError, type Remark } from './report.js';
import { EMPTY_CLUSTER } from './context.js';

export async function firstDecisionRemarks(
  operator: string,
  controllers: readonly Controller[],
  object: KubeObject,
  now: number,
): Promise<Remark[]> {
  const controller = controllers.find(({ kind }) => isExactly(object, kind));
  if (!controller) {
    // A runtime is only read, and has no controller.
    if (RUNTIME_KINDS.some((kind) => isExactly(object, kind))) return [];
    const message = `The ${operator} operator runs with this kind turned off.`;
    return [{ level: 'blocked', field: 'kind', reason: 'KindNotServed', message }];
  }
  const stage = { snapshot: EMPTY_CLUSTER, uses: usesOf({ controllers }), now };
  const { outcome } = await decideOffline(stage, controller, object);
  if (outcome?.state !== 'waiting' || !outcome.reason.startsWith('Invalid')) return [];
  return (outcome.fieldErrors ?? [{ field: '', message: outcome.message }]).map(asError);
}
