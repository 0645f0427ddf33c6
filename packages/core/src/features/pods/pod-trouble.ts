import type { Use } from '../../decision/controller.js';
import { blocker, waiting, type Outcome } from '../../decision/outcome.js';
import type { Advice } from '../../decision/reason.js';
import { Node, type Pod } from '../../objects/built-in-kinds.js';
import { findCondition, trueCondition } from '../../objects/conditions.js';
import { byName, isDeleting } from '../../objects/object.js';
import { containerTrouble, unreadyTrouble } from './container-trouble.js';
import { POD_REASONS } from './pod-reasons.js';
import { containerStatusesOf, hasEnded, isPodSteady } from './pod-status.js';
import { awaitsNewSandbox, startingTrouble } from './starting-trouble.js';
import { detailed, type PodReason, type Reader, type Trouble } from './trouble.js';

/**
 * What `podTrouble` reads of Nodes. It leaves out their images and heartbeats, which are most of
 * their size and changes.
 */
export const nodeReadiness: Use = {
  kind: Node,
  watch: true,
  project: [
    'status.conditions.type',
    'status.conditions.status',
    'status.conditions.message',
    'status.conditions.lastTransitionTime',
  ],
};

const IN_ORDER = Object.keys(POD_REASONS) as PodReason[];

const AWAIT_REMOVAL: Advice = {
  advice: 'Wait: within about a minute, Kubernetes removes the Pods of a Node that is gone.',
};
const CHECK_FINALIZER: Advice = {
  advice: "See that the finalizer's controller runs.",
  command: { verb: 'describe', about: 'Pod' },
};
const FORCE_DELETION: Advice = {
  advice: 'Once you know that it has stopped.',
  command: { verb: 'delete', about: 'Pod', flags: ['--force', '--grace-period=0'] },
};

/** A job runs on at its present size while Pods wait behind this gate, so they are no stall. */
const ELASTIC_GATE = 'kueue.x-k8s.io/elastic-job';
const MAX_BLOCKERS = 5;
/** A kubelet needs a moment after the grace period to report that the containers have stopped. */
const TEARDOWN_MS = 5000;

function lostNode(view: Reader, { spec: { nodeName: name } }: Pod): Trouble | undefined {
  if (!name) return undefined;
  const node = view.get(Node, { name });
  const ready = findCondition(node?.status?.conditions, 'Ready');
  if (node && (!ready || ready.status === 'True')) return undefined;
  const state = node ? detailed('is not ready', ready?.message) : 'no longer exists';
  const account = `is on Node ${name}, which ${state}`;
  const advice = node ? undefined : AWAIT_REMOVAL;
  return { reason: 'NodeLost', account, advice, node: { kind: Node.kind, name } };
}

function terminationTrouble(view: Reader, pod: Pod): Trouble | undefined {
  // A Pod's deletion timestamp is the end of its grace period.
  const { deletionTimestamp = '', finalizers = [] } = pod.metadata;
  const lost = lostNode(view, pod);
  if (lost) return { ...lost, account: `cannot finish terminating, as it ${lost.account}` };
  if (!view.reached(Date.parse(deletionTimestamp) + TEARDOWN_MS)) return undefined;
  const isFinalizing = hasEnded(pod) && finalizers.length > 0;
  const cause = isFinalizing
    ? `it has the finalizer ${finalizers.join(', ')}`
    : `Node ${pod.spec.nodeName ?? '(none)'} has not reported that it stopped`;
  const account = `is still terminating after its grace period: ${cause}`;
  return {
    reason: 'PodStuckTerminating',
    account,
    advice: isFinalizing ? CHECK_FINALIZER : FORCE_DELETION,
  };
}

function schedulingTrouble({ spec, status }: Pod): Trouble {
  if (spec.schedulingGates?.length) {
    const gates = spec.schedulingGates.map(({ name }) => name).join(', ');
    if (gates.includes(ELASTIC_GATE))
      return { reason: 'PodAwaitsQuota', account: 'waits until its queue lets the job grow' };
    return { reason: 'PodSchedulingGated', account: `is held by the scheduling gate ${gates}` };
  }
  const scheduled = findCondition(status?.conditions, 'PodScheduled');
  if (scheduled?.status === 'False' && scheduled.reason !== 'SchedulingGated') {
    const account = detailed('cannot be scheduled', scheduled.message);
    return { reason: 'PodUnschedulable', account };
  }
  const account = `has had no answer from ${spec.schedulerName ?? 'the scheduler'}`;
  return { reason: 'PodNotScheduled', account };
}

function troubleOf(view: Reader, pod: Pod): Trouble | undefined {
  if (isDeleting(pod)) return terminationTrouble(view, pod);
  if (hasEnded(pod)) return undefined;
  if (!pod.spec.nodeName) return schedulingTrouble(pod);

  const { phase = 'Pending', conditions, containerStatuses = [] } = pod.status ?? {};
  // Skip the Node of a ready Pod. Kubernetes marks a lost Node's Pods unready, and that wakes us.
  const lost = trueCondition(conditions, 'Ready') ? undefined : lostNode(view, pod);
  if (awaitsNewSandbox(pod)) return lost ?? startingTrouble(view, pod);
  // A slow kubelet leaves a Pod Pending for a while after a container has failed.
  const hasFailedOne = containerStatuses.some(({ state }) => state?.terminated?.exitCode);
  const isStarting = phase === 'Pending' && !hasFailedOne;
  return (
    lost ??
    containerStatusesOf(pod)
      .map((container) => containerTrouble(view, pod, container))
      .find(Boolean) ??
    (isStarting ? startingTrouble(view, pod) : unreadyTrouble(view, pod))
  );
}

/**
 * The wait that best explains why some of these Pods do not run or do not terminate, or undefined
 * if all is well. The controller must use `nodeReadiness` and `warningEvents`.
 *
 * @example
 * const outcome = podTrouble(view, view.list(Pod, { namespace, labels })) ?? progressing;
 */
export function podTrouble(view: Reader, pods: readonly Pod[]): Outcome | undefined {
  const troubled = pods
    .filter((pod) => !isPodSteady(pod))
    .flatMap((pod) => {
      const trouble = troubleOf(view, pod);
      return trouble ? [{ pod, ...trouble }] : [];
    });
  const reason = IN_ORDER.find((candidate) => troubled.some((t) => t.reason === candidate));
  const alike = troubled
    .filter((trouble) => trouble.reason === reason)
    .sort((a, b) => byName(a.pod, b.pod));
  const [first] = alike;
  if (!first) return undefined;

  const others = alike.length > 1 ? ` (one of ${alike.length} such Pods)` : '';
  const message = `Pod ${first.pod.metadata.name}${others} ${first.account.replace(/\.$/, '')}.`;
  const named = alike.slice(0, MAX_BLOCKERS);
  // Name a Pod on a second Node if there is one, so that the stall policy does not blame the first.
  const isElsewhere = ({ pod }: typeof first) => pod.spec.nodeName !== first.pod.spec.nodeName;
  if (!named.some(isElsewhere)) named.push(...alike.filter(isElsewhere).slice(0, 1));
  const blockers = named.map(({ pod }) => blocker(pod));
  return waiting(first.reason, message, {
    blockers: [...blockers, first.node ?? []].flat(),
    ...(first.advice && { advice: first.advice }),
    ...(alike.every(({ mayBeOver }) => mayBeOver) && { presumed: true }),
  });
}
