// Some faults are found by a controller and by no webhook, as all of a RayCronJob's are.
import type { Controller, FieldError, KubeObject } from '@headway-k8s/core';
import { decideOffline, usesOf } from '@headway-k8s/core/internal';
import { isExactly } from '@headway-k8s/inspect';
import { asError, type Remark } from './report.js';
import { EMPTY_CLUSTER } from './context.js';

const FIELD = /(?:spec|metadata)(?:[.[]\S*)?/.source;

/** The inverse of `describeFieldErrors`. */
export function fieldErrorsIn(text: string): FieldError[] {
  return text.split(new RegExp(`; (?=${FIELD}: )`)).map((part) => {
    const [, field = '', message = part] = new RegExp(`^(${FIELD}): (.*)$`, 's').exec(part) ?? [];
    return { field, message };
  });
}

export async function firstDecisionRemarks(
  operator: string,
  controllers: readonly Controller[],
  object: KubeObject,
  now: number,
): Promise<Remark[]> {
  const controller = controllers.find(({ kind }) => isExactly(object, kind));
  if (!controller) {
    const message = `The ${operator} operator runs with this kind turned off.`;
    return [{ level: 'blocked', field: 'kind', reason: 'KindNotServed', message }];
  }
  const stage = { snapshot: EMPTY_CLUSTER, uses: usesOf({ controllers }), now };
  const { outcome } = await decideOffline(stage, controller, object);
  const isInvalid = outcome?.state === 'waiting' && outcome.reason.startsWith('Invalid');
  return isInvalid ? fieldErrorsIn(outcome.message).map(asError) : [];
}
