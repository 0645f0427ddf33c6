// What a check answers, by the state of its ProvisioningRequest.
import { DEFAULT_RETRY_STRATEGY } from '@headway-k8s/api';
import { findCondition, trueCondition } from '@headway-k8s/core';
import type { CheckState } from '@headway-k8s/jobs';
import type { ProvisioningConfig } from './config.js';
import type { ProvisioningRequest } from './kinds.js';

export type Answer = Pick<
  CheckState,
  'state' | 'message' | 'requeueAfterSeconds' | 'podSetUpdates'
>;

export const attemptOf = ({ retryCount = 0 }: CheckState) => retryCount + 1;

export function afterFailure(check: CheckState, config: ProvisioningConfig, why: string): Answer {
  const { backoffLimitCount, backoffBaseSeconds, backoffMaxSeconds } = {
    ...DEFAULT_RETRY_STRATEGY,
    ...config.retryStrategy,
  };
  const attempt = attemptOf(check);
  const message = `Attempt ${attempt} of ${backoffLimitCount + 1} failed: ${why}`;
  if (attempt > backoffLimitCount) return { state: 'Rejected', message };
  const requeueAfterSeconds = Math.min(
    backoffBaseSeconds * 2 ** Math.min(attempt - 1, 31),
    backoffMaxSeconds,
  );
  return { state: 'Retry', message, requeueAfterSeconds: Math.max(0, requeueAfterSeconds) };
}

function updatesFor(
  podSets: readonly string[],
  { metadata, spec, status }: ProvisioningRequest,
  config: ProvisioningConfig,
) {
  const annotations = {
    'autoscaling.x-k8s.io/consume-provisioning-request': metadata.name,
    'autoscaling.x-k8s.io/provisioning-class-name': spec.provisioningClassName,
  };
  const selected = (config.podSetUpdates?.nodeSelector ?? []).flatMap(
    ({ key, valueFromProvisioningClassDetail: detail }) => {
      const value = status?.provisioningClassDetails?.[detail];
      return typeof value === 'string' ? [[key, value] as const] : [];
    },
  );
  const nodeSelector = selected.length > 0 ? Object.fromEntries(selected) : undefined;
  return podSets.map((name) => ({ name, annotations, nodeSelector }));
}

function lastWordsOf({ status }: ProvisioningRequest): string {
  const said =
    findCondition(status?.conditions, 'Provisioned') ??
    findCondition(status?.conditions, 'Accepted');
  return said
    ? `The autoscaler last said: ${said.message || said.reason}`
    : 'The autoscaler has not answered.';
}

export interface Asked {
  readonly check: CheckState;
  readonly config: ProvisioningConfig;
  readonly podSets: readonly string[];
  readonly isAdmitted: boolean;
}

/** Undefined if the check's answer stands. */
export function answerTo(
  request: ProvisioningRequest,
  { check, config, podSets, isAdmitted }: Asked,
): Answer | undefined {
  const said = (type: string) => trueCondition(request.status?.conditions, type);
  const revoked = said('CapacityRevoked');
  if (revoked)
    return { state: 'Rejected', message: `Its Nodes were taken back: ${revoked.message}` };
  // A booking only holds the Nodes until Pods come, so its end means nothing to a job that runs.
  const failure = said('Failed') ?? (isAdmitted ? undefined : said('BookingExpired'));
  if (failure) return afterFailure(check, config, failure.message || failure.reason);
  if (check.state === 'Ready') return undefined;
  const provisioned = said('Provisioned');
  if (provisioned)
    return {
      state: 'Ready',
      message: provisioned.message,
      podSetUpdates: updatesFor(podSets, request, config),
    };
  const { name, creationTimestamp } = request.metadata;
  return {
    state: 'Pending',
    message: `ProvisioningRequest ${name} has waited for Nodes since ${creationTimestamp}. ${lastWordsOf(request)}`,
  };
}
