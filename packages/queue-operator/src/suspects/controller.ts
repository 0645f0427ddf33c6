// The controller of NodeHistories, which makes a Node suspect and tries it again later.
import { NodeHistory } from '@headway-k8s/api';
import {
  defineController,
  isDeleting,
  Node,
  nodeReadiness,
  patch,
  progressing,
} from '@headway-k8s/core';
import { remove, sameJson, settled, timeOf, timestamp, waiting } from '@headway-k8s/core';
import type { Controller, Decision, Gauge, Use, View } from '@headway-k8s/core';
import { gatedUses } from '../integrations/gated/owner.js';
import { POD_USES } from '../integrations/pods.js';
import type { Scope } from '../integrations/scope.js';
import { ALL_WORKLOADS } from '../scheduler/quota/usage.js';
import {
  avoidanceStep,
  isTainted,
  SUSPECT_TAINT,
  TAINT_USE,
  type AvoidanceContext,
} from './avoidance.js';
import { Census } from './census.js';
import { failuresOf, isOpen } from './failures.js';
import { Reviewer } from './review.js';
import { whySuspect } from './verdict.js';

type Plan = Decision<NodeHistory>;

const NODE_USE: Use = {
  ...nodeReadiness,
  project: [...(nodeReadiness.project ?? []), 'spec.taints', 'status.allocatable'],
};

const suspectNodes: Gauge<NodeHistory> = {
  name: 'headway_suspect_node',
  help: 'One for each Node that is suspected of failing its jobs.',
  labels: ['name', 'avoided'],
  read: ({ metadata: { name }, status }) =>
    status?.suspect ? [[{ name, avoided: String(status.avoided ?? false) }, 1]] : [],
};

function beginSuspicion(node: Node, message: string, { settings, view }: AvoidanceContext): Plan {
  const until = timestamp(view.now() + settings.retryAfterMs);
  const text = `Node ${node.metadata.name} is suspect until ${until}. ${message}`;
  return {
    outcome: progressing,
    status: { suspect: { message, since: timestamp(view.now()), until } },
    announce: [{ type: 'Warning', reason: 'NodeSuspect', message: text, about: node }],
  };
}

/** No job ends a suspicion or prolongs it, so no tenant can. */
function endSuspicion({ spec, status }: NodeHistory, node: Node, view: View): Plan | undefined {
  if (!status?.suspect) return undefined;
  const { since, until } = status.suspect;
  const why = [
    timeOf(spec.clearedAt) >= timeOf(since) && 'it was cleared',
    timeOf(node.metadata.creationTimestamp) > timeOf(since) && 'it was replaced',
    view.reached(timeOf(until)) && 'its time is up',
  ].find(Boolean);
  if (!why) return undefined;
  const message = `Node ${node.metadata.name} is no longer suspect, as ${why}.`;
  return {
    outcome: progressing,
    status: { suspect: undefined, judgedTo: since },
    announce: [{ type: 'Normal', reason: 'NodeNoLongerSuspect', message, about: node }],
  };
}

function judge(
  history: NodeHistory,
  node: Node,
  reviewer: Reviewer,
  context: AvoidanceContext,
): Plan {
  const { census, settings, view } = context;
  const problems = census.problemsOf(node, view);
  const failures = reviewer.review(history, node, problems.length > 0, view);
  const status = { problems: problems.length > 0 ? problems : undefined };
  if (!sameJson(failures, failuresOf(history))) {
    const writes = [patch(NodeHistory, history, ({ spec }) => Object.assign(spec, { failures }))];
    return { outcome: progressing, writes };
  }
  if (isTainted(node) && !settings.avoids) {
    const message = `Node ${node.metadata.name} still has the taint ${SUSPECT_TAINT}, which only --avoid-suspect-nodes gives the right to lift.`;
    return { outcome: waiting('NodeStillTainted', message), status };
  }
  if (history.status?.suspect) return { outcome: settled, status };
  if (failures.length === 0)
    return { outcome: settled, writes: [remove(NodeHistory, history, { ifUnchanged: true })] };
  const open = failures.filter((failure) => isOpen(failure, history));
  const why = whySuspect(open, problems, settings.jobs);
  return why === undefined ? { outcome: settled, status } : beginSuspicion(node, why, context);
}

export function nodeHistoryController(scope: Scope): Controller {
  const settings = scope.settings.suspects;
  const census = new Census(settings.problems);
  const reviewer = new Reviewer(scope, census);
  return defineController({
    kind: NodeHistory,
    uses: [
      { kind: NodeHistory, verbs: ['create', 'delete'] },
      ALL_WORKLOADS,
      NODE_USE,
      ...(settings.avoids ? [TAINT_USE] : []),
      ...POD_USES,
      ...gatedUses(scope),
    ],
    gauges: [suspectNodes],
    decide(history, view, inFlightWrites) {
      const context = { census, settings, view, inFlightWrites };
      const node = view.get(Node, history.metadata);
      const ending = node && endSuspicion(history, node, view);
      if (ending) return ending;
      const writes = avoidanceStep(history, node, context);
      if (writes.length > 0 || isDeleting(history)) return { outcome: progressing, writes };
      if (!node) return { outcome: settled, writes: [remove(NodeHistory, history)] };
      return judge(history, node, reviewer, context);
    },
  });
}
