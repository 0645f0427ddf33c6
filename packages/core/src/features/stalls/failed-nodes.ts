// Keeps a job's own restarts off the Nodes that it has failed on, under `--avoid-failed-nodes`.
import { formatDuration } from '../../input/duration.js';
import { timestamp } from '../../objects/object.js';
import type { JobContext } from './context.js';
import { isOfLaterAttempt } from './faults.js';
import type { Fault, StallRecord } from './record.js';

/**
 * Stores a new fault. One failure only makes the job prefer other Nodes, since a full cluster may have
 * none free. After a second on the same Node, it waits for another.
 */
export function withFault(
  { controls, policy }: Pick<JobContext, 'controls' | 'policy'>,
  record: StallRecord,
  fault: Fault | undefined,
): StallRecord {
  const { fault: earlier } = record;
  if (!fault || (earlier && !isOfLaterAttempt(fault, earlier))) return record;
  if (policy.avoidFailedNodesMs === undefined) return { ...record, fault };
  const before = earlier?.nodes ?? [];
  const canGiveUp = controls.restart && !controls.restartsInPlace;
  const required = fault.nodes.filter((node) => canGiveUp && before.includes(node));
  const nodes = [...new Set([...before, ...fault.nodes])];
  return { ...record, fault, keepOff: { nodes, required } };
}

/** Restarts a job whose Pods have waited too long for another Node, and lets it use any. */
export function giveUpAvoiding({ policy, view }: JobContext, record: StallRecord): StallRecord {
  const { keepOff, stall, action, retries, evidence, fault } = record;
  const waitMs = policy.avoidFailedNodesMs ?? 0;
  const isHeldUp = stall?.reason === 'PodUnschedulable' && keepOff?.required.length;
  if (!isHeldUp || action?.pending || !view.reached(stall.since + waitMs)) return record;
  const at = view.now();
  const message = `Its Pods found no Node but ${keepOff.required.join(', ')} in ${formatDuration(waitMs)}, so it was restarted at ${timestamp(at)} and may use any.`;
  const restart = { take: 'Retry', reason: stall.reason, message, at, pending: true } as const;
  return { retries, evidence, fault, action: restart };
}
