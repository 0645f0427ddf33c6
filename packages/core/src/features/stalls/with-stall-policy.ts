import type { Controller, Use } from '../../decision/controller.js';
import type { OperatorDefinition } from '../../decision/operator.js';
import { noteIn, progressing, withNote } from '../../decision/outcome.js';
import type { Decision } from '../../decision/plan.js';
import { publishedWait, type PublishedWait } from '../../decision/wait-annotation.js';
import { Node, Pod } from '../../objects/built-in-kinds.js';
import type { KubeObject } from '../../objects/object.js';
import { NamespaceMetadata } from './assess.js';
import { readStallPolicy, STALL_FLAGS, type StallPolicy } from './policy.js';
import { STALL_REASONS } from './reasons.js';
import { stallRecordOf } from './record.js';
import { carryOut, supervise } from './supervise.js';

type Plan = Decision<KubeObject>;

const OWN_REASONS = Object.keys(STALL_REASONS);

function usesOf({ readsLogs, forceDeleteAfterMs }: StallPolicy): Use[] {
  return [
    { kind: NamespaceMetadata, watch: true },
    { kind: Node, watch: true },
    {
      kind: Pod,
      verbs: forceDeleteAfterMs === undefined ? [] : ['delete'],
      grants: readsLogs ? [{ subresource: 'log', verbs: ['get'] }] : [],
    },
  ];
}

/** A controller may repeat whatever wait is shown, but these are not its own to say. */
function withoutEcho(own: Plan): Plan {
  const isEcho = own.outcome.state === 'waiting' && OWN_REASONS.includes(own.outcome.reason);
  return isEcho ? { ...own, outcome: progressing } : own;
}

/** Only a leader times stalls and reads logs, so anyone else goes by what it last said. */
function asLastShown(own: Plan, shown: PublishedWait | undefined): Plan {
  const { outcome } = own;
  if (!shown) return own;
  if (outcome.state === 'waiting' && outcome.reason === shown.reason)
    return { ...own, outcome: withNote(outcome, noteIn(shown.message)) };
  if (!OWN_REASONS.includes(shown.reason)) return own;
  const { reason, message, since } = shown;
  return { ...own, outcome: { state: 'waiting', reason, message, since: Date.parse(since) } };
}

function supervised(controller: Controller, policy: StallPolicy, operator: string): Controller {
  // Its rights follow from its own flags, whichever kinds are turned on.
  const uses = [...(controller.uses ?? []), ...usesOf(policy)];
  if (!controller.job) return { ...controller, uses };
  return {
    ...controller,
    uses,
    decide(job, view, inFlightWrites, warden) {
      const own = withoutEcho(controller.decide(job, view, inFlightWrites));
      const controls = controller.job?.(job, view);
      if (!controls) return own;
      const record = stallRecordOf(job);
      const shown = publishedWait(job, operator);
      if (warden)
        return supervise(
          controller.kind,
          { job, controls, policy, record, shown, view, warden },
          own,
        );
      if (record.action?.pending) return carryOut(record.action, controls, own) ?? own;
      return controls.phase === 'running' ? asLastShown(own, shown) : own;
    },
  };
}

/** Gives an operator the policy's flags, and puts each of its controllers that has a `job` under it. */
export function withStallPolicy(definition: OperatorDefinition): OperatorDefinition {
  return {
    ...definition,
    flags: [...(definition.flags ?? []), ...STALL_FLAGS],
    build(settings) {
      const parts = definition.build(settings);
      const policy = readStallPolicy(settings, definition.reasons);
      if (Array.isArray(policy)) return { errors: policy };
      if ('errors' in parts) return parts;
      const controllers = parts.controllers.map((one) => supervised(one, policy, definition.name));
      return { ...parts, controllers };
    },
  };
}
