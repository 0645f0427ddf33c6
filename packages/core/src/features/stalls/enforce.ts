// What happens to a stalled job as its time runs out: a note, a report or an action.
import { formatDuration } from '../../input/duration.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import { truncate } from '../../objects/conditions.js';
import { timestamp } from '../../objects/object.js';
import type { JobControls } from '../pods/job-controls.js';
import type { Assessment, JobContext } from './context.js';
import { followsFromRetry, nodesAtFault, stallEvidence } from './evidence.js';
import { withFault } from './failed-nodes.js';
import { stallFault } from './faults.js';
import { canBeKept } from './kept-pods.js';
import type { Limit } from './limits.js';
import { stallAnnouncements } from './metrics.js';
import type { Remedy } from './policy.js';
import type { Evidence, StallRecord } from './record.js';
import { loggingContainers, type StallWait } from './silence.js';

const DONE: Record<Remedy, string> = { Fail: 'failed', Suspend: 'suspended', Retry: 'restarted' };
const CAUSE_BYTES = 1024;

/** The Pod whose log best explains a stall. If none is at fault, that is the first to log: rank 0. */
function podWithCause(
  wait: StallWait,
  evidence: Evidence | undefined,
  controls: JobControls,
): Pod | undefined {
  if (wait.reason === 'NodeLost') return undefined;
  const atFault = controls.pods().find(({ metadata }) => metadata.uid === evidence?.podUid);
  return atFault && !wait.logs ? atFault : loggingContainers(controls)[0]?.pod;
}

function takeAction(
  context: JobContext,
  record: StallRecord,
  wait: StallWait,
  limit: Limit,
): Assessment {
  const { job, controls, view } = context;
  const { remedy: take, aside, timeoutMs } = limit;
  const { reason } = wait;
  const pods = controls.pods();
  const now = view.now();
  const after = timeoutMs > 0 ? `after ${formatDuration(timeoutMs)} of` : 'for';
  // If avoiding Nodes left the Pods unschedulable, let the next try use any Node.
  const isConsequence = followsFromRetry(wait, record);
  const avoided = record.avoid ?? [];
  const earlier = isConsequence ? [] : avoided;
  const first = isConsequence
    ? ` A retry had kept its Pods off Node ${avoided.join(', ')}, because of ${record.action?.reason ?? 'a stall'}.`
    : '';
  const avoid = [...new Set([...earlier, ...nodesAtFault(wait, pods)])];
  const isRetry = take === 'Retry';
  const away =
    isRetry && avoid.length > 0 && !controls.restartsInPlace
      ? ` Its new Pods keep off Node ${avoid.join(', ')}.`
      : '';
  const message = `The stall policy ${DONE[take]} it ${after} ${reason}${aside}: ${truncate(wait.message, CAUSE_BYTES)}${first}${away}`;
  const evidence = stallEvidence(view, wait, controls, record) ?? record.evidence;
  const pod = podWithCause(wait, evidence, controls);
  const keeps = pod && canBeKept(pod, take) ? pod.metadata.uid : undefined;
  const { fault, keepOff } = withFault(context, record, stallFault(wait, pods, now));
  return {
    record: {
      retries: isRetry ? (record.retries ?? 0) + 1 : take === 'Fail' ? record.retries : undefined,
      avoid: away ? avoid : undefined,
      action: { take, reason, message, at: now, pending: true, keeps },
      evidence,
      fault,
      keepOff: reason === 'PodUnschedulable' ? undefined : keepOff,
    },
    announce: stallAnnouncements(job.kind, take, reason, message),
  };
}

export function applyLimit(
  context: JobContext,
  known: StallRecord,
  wait: StallWait,
  limit: Limit,
): Assessment {
  const { job, controls, rateLimit, view } = context;
  const { action } = known;
  if (known.stall?.reason !== wait.reason) return { record: known };
  const { timeoutMs, spentMs, remedy, aside, isEnforced } = limit;
  const dueAt = known.stall.since + Math.max(0, timeoutMs - spentMs);
  const stall = { ...known.stall, due: isEnforced ? { take: remedy, at: dueAt } : undefined };
  const record = { ...known, stall };
  const remedyText = `${DONE[remedy]}${aside}`;
  if (!view.reached(dueAt) || wait.presumed) {
    const when = view.reached(dueAt) ? 'if this is seen again' : `at ${timestamp(dueAt)}`;
    if (isEnforced) return { record, note: `it will be ${remedyText} ${when}.` };
    if (!stall.reported) return { record };
  }

  const overdue = `its limit of ${formatDuration(timeoutMs)} passed at ${timestamp(dueAt)}`;
  if (!isEnforced) {
    const note = limit.isOnlyReported
      ? 'this is only reported, as the job has no headway.dev/progress-timeout.'
      : `${overdue}. The action is Report; under Recommended it would have been ${remedyText}.`;
    const announce = stallAnnouncements(
      job.kind,
      'Report',
      wait.reason,
      `Stalled by ${wait.reason}: ${note}`,
    );
    const fault = stall.reported ? undefined : stallFault(wait, controls.pods(), view.now());
    const reported = withFault(context, { ...record, stall: { ...stall, reported: true } }, fault);
    return { record: reported, note, announce: stall.reported ? [] : announce };
  }
  const limited = { limit: rateLimit, id: `${job.metadata.uid} ${action?.at ?? 0}` };
  if (view.rateLimitedUntil(limited) === undefined)
    return { ...takeAction(context, record, wait, limit), rateLimit: limited };
  const rate = `${rateLimit.actions} in ${formatDuration(rateLimit.perMs)}`;
  return {
    record,
    note: `${overdue}, and it will be ${remedyText} when the rate limit of ${rate} allows.`,
  };
}
