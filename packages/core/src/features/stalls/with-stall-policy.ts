import type { Controller, Use } from '../../decision/controller.js';
import type { OperatorDefinition } from '../../decision/operator.js';
import type { SharedRateLimit } from '../../decision/plan.js';
import { publishedWait } from '../../decision/wait-annotation.js';
import { Pod } from '../../objects/built-in-kinds.js';
import { nodeReadiness } from '../pods/pod-trouble.js';
import { warningEvents } from '../pods/warnings.js';
import { NamespaceMetadata } from './assess.js';
import type { JobContext } from './context.js';
import { STALL_GAUGES } from './metrics.js';
import { readStallPolicy, STALL_FLAGS, type StallPolicy } from './policy.js';
import { stallRecordOf } from './record.js';
import { supervise, withoutEcho } from './supervise.js';

function usesOf({ readsLogs }: StallPolicy): Use[] {
  return [
    { kind: NamespaceMetadata, watch: true },
    nodeReadiness,
    warningEvents,
    {
      kind: Pod,
      verbs: ['patch', 'delete'],
      grants: readsLogs ? [{ subresource: 'log', verbs: ['get'] }] : [],
    },
  ];
}

function rateLimitOf(policy: StallPolicy, controllers: readonly Controller[]): SharedRateLimit {
  return {
    ...policy.rateLimit,
    name: 'stall actions',
    recordedOn: controllers.flatMap((controller) => (controller.job ? [controller.kind] : [])),
    lastActionAt: (job) => stallRecordOf(job).action?.at,
  };
}

function supervised(
  controller: Controller,
  operator: string,
  shared: Pick<JobContext, 'policy' | 'rateLimit'>,
): Controller {
  // The operator's rights follow from the policy's flags, whichever kinds are turned on.
  const uses = [...(controller.uses ?? []), ...usesOf(shared.policy)];
  if (!controller.job) return { ...controller, uses };
  return {
    ...controller,
    uses,
    // A queue acts on a job's counts of ready Pods.
    countersAreUrgent: true,
    sampledGauges: [...(controller.sampledGauges ?? []), ...STALL_GAUGES],
    decide(job, view, inFlightWrites) {
      const shown = publishedWait(job, operator);
      const own = withoutEcho(controller.decide(job, view, inFlightWrites), shown);
      const controls = controller.job?.(job, view);
      if (!controls) return own;
      const context = { ...shared, job, controls, record: stallRecordOf(job), shown, view };
      return supervise(controller.kind, context, own);
    },
  };
}

/**
 * Adds the stall policy's flags to an operator, and applies the policy to each controller that has
 * a `job`.
 *
 * @example
 * export const operator = defineOperator(withStallPolicy({ name, description, build }));
 */
export function withStallPolicy(definition: OperatorDefinition): OperatorDefinition {
  return {
    ...definition,
    flags: [...(definition.flags ?? []), ...STALL_FLAGS],
    build(settings) {
      const parts = definition.build(settings);
      const policy = readStallPolicy(settings, definition.reasons);
      if (Array.isArray(policy)) return { errors: policy };
      if ('errors' in parts) return parts;
      const shared = { policy, rateLimit: rateLimitOf(policy, parts.controllers) };
      const controllers = parts.controllers.map((one) => supervised(one, definition.name, shared));
      return { ...parts, controllers };
    },
  };
}
