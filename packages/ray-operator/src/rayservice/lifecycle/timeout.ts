import type { RayService } from '@headway-k8s/api';
import type { Decision, Outcome } from '@headway-k8s/core';
import { INITIALIZING_TIMEOUT, initializingTimeoutOf } from '../spec/options.js';
import type { ServiceContext } from '../state/context.js';
import { TIMED_OUT } from '../state/status.js';

/** A service whose time ran out while no operator ran gets this long to be found ready. */
const GRACE_MS = 30_000;

/** Fails a service that has initialized for longer than its annotation allows. */
export function failIfOverdue(
  { service, status, view }: ServiceContext,
  outcome: Outcome,
): Decision<RayService> | undefined {
  const timeoutMs = initializingTimeoutOf(service);
  const since = status.initializingSince;
  if (!timeoutMs || !since) return undefined;
  const deadline = Date.parse(since) + timeoutMs;
  const watchedSince = view.watchedSince() ?? -Infinity;
  if (!view.reached(deadline < watchedSince ? watchedSince + GRACE_MS : deadline)) return undefined;

  const wait = view.failedWrite() ?? (outcome.state === 'waiting' ? outcome : undefined);
  const given = service.metadata.annotations?.[INITIALIZING_TIMEOUT] ?? '';
  // Users' tests match KubeRay's words for this.
  const message =
    `RayService failed to become ready within the configured timeout of ${given}. ${wait?.message ?? ''}`.trim();
  status.clear();
  status.set('Ready', 'False', TIMED_OUT, message);
  status.event('Warning', 'RayServiceInitializingTimeout', message);
  return status.decided();
}
