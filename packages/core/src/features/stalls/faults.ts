// Which Nodes an attempt failed on. The job's restarts keep off them, and the queue learns from them.
import type { Wait } from '../../decision/outcome.js';
import type { View } from '../../decision/view.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import { trueCondition } from '../../objects/conditions.js';
import { byName, createdAt } from '../../objects/object.js';
import { asksForGpu } from '../pods/gpus.js';
import { isMainOf, type JobControls } from '../pods/job-controls.js';
import { hasEnded } from '../pods/pod-status.js';
import { isPodStopping } from '../pods/stop-pod.js';
import { evidenceOf, failureTime, nodesAtFault, podsNamedBy } from './evidence.js';
import { MAX_FAULT_NODES, type Fault } from './record.js';
import { NO_PROGRESS } from './silence.js';

/** A limit or a neighbour ends a Pod for these reasons, on a Node that is sound. */
const NOT_OF_NODE = /^(OOMKilled|DeadlineExceeded|Evicted|OutOf.*)$/;

/** `pods` are those that are equally to blame. If they are on too many Nodes, that says nothing. */
function faultOf(
  pods: readonly Pod[],
  cause: Pick<Fault, 'reason' | 'exitCode' | 'at'>,
): Fault | undefined {
  const [first] = pods;
  const nodes = [...new Set(pods.flatMap(({ spec }) => spec.nodeName ?? []))].sort();
  if (!first || nodes.length === 0 || nodes.length > MAX_FAULT_NODES) return undefined;
  const usesGpu = asksForGpu(first.spec) || undefined;
  return { ...cause, pod: first.metadata.name, nodes, usesGpu, startedAt: createdAt(first) };
}

/** The first failure of a job's latest attempt to fail. Pods that fail in the same second share it. */
export function failureFault(
  view: Pick<View, 'list' | 'now'>,
  controls: Pick<JobControls, 'pods' | 'isMain'>,
): Fault | undefined {
  const isMain = isMainOf(controls);
  const failures = controls
    .pods()
    .flatMap((pod) => {
      const at = isPodStopping(pod) ? undefined : failureTime(pod, isMain);
      return at === undefined ? [] : [{ pod, at }];
    })
    .sort((a, b) => a.at - b.at || byName(a.pod, b.pod));
  const began = failures.reduce((latest, { pod }) => Math.max(latest, createdAt(pod)), 0);
  const ofAttempt = failures.filter(({ pod, at }) => at > began || createdAt(pod) === began);
  const [first] = ofAttempt;
  if (!first) return undefined;
  const { reason = 'Error', exitCode } = evidenceOf(view, first.pod, isMain, first.at);
  if (NOT_OF_NODE.test(reason) || trueCondition(first.pod.status?.conditions, 'DisruptionTarget'))
    return undefined;
  const together = ofAttempt.filter(({ at }) => at === first.at).map(({ pod }) => pod);
  return faultOf(together, { reason, exitCode, at: first.at });
}

/**
 * The fault in a stall that has lasted too long. Every rank falls silent together, so all share
 * `NoProgress`. A lost Node is left out, as Kubernetes already keeps Pods off it.
 */
export function stallFault(wait: Wait, pods: readonly Pod[], at: number): Fault | undefined {
  const { reason } = wait;
  if (reason === NO_PROGRESS)
    return faultOf(pods.filter((pod) => !hasEnded(pod)).sort(byName), { reason, at });
  const isOfNode = reason !== 'NodeLost' && nodesAtFault(wait, pods).length > 0;
  return isOfNode ? faultOf(podsNamedBy(wait, pods), { reason, at }) : undefined;
}

/** Whether a fault's Pod was made after an earlier fault, and so is no mere consequence of it. */
export const isOfLaterAttempt = (
  { startedAt }: Pick<Fault, 'startedAt'>,
  earlier: Pick<Fault, 'startedAt' | 'at'>,
): boolean => startedAt > earlier.startedAt && startedAt + 1000 > earlier.at;
