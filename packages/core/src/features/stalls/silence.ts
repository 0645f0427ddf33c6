// Detects a job that hangs inside running Pods, from the silence of their logs.
import type { Wait } from '../../decision/outcome.js';
import type { View } from '../../decision/view.js';
import { formatDuration } from '../../input/duration.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import { byName, isDeleting, timeOf, timestamp } from '../../objects/object.js';
import { asksForGpu } from '../pods/gpus.js';
import type { JobControls } from '../pods/job-controls.js';
import type { JobContext } from './context.js';
import { logSource, type LogQuestion } from './logs.source.js';
import type { Overrides } from './overrides.js';
import { restartedRank } from './restarted-rank.js';

export const NO_PROGRESS = 'NoProgress';
export const LOGS_UNREADABLE = 'LogsUnreadable';
const RANK_RESTARTED = 'RankRestartedAlone';

const DEFAULT_TIMEOUT_MS = 3_600_000;
const READS_PER_TIMEOUT = 5;
/** A silence that begins this soon after a rank's restart is put down to that. */
const REJOINING_MS = 600_000;

/** `logs` is a digest of the last lines, which tells this silence from a later one. */
export type StallWait = Wait & { readonly logs?: string };

/** How long a job may be silent, and what is then said of it. */
interface SilenceRule {
  readonly reason: typeof NO_PROGRESS | typeof RANK_RESTARTED;
  readonly timeoutMs: number;
  readonly intervalMs: number;
  /** `silence` is a clause, as in "no Pod has logged a line since noon". */
  describe(silence: string): string;
}

/** The running containers that have the job's output, in the order of their Pods' names. */
export function loggingContainers(controls: JobControls) {
  const { logsTo } = controls;
  return controls
    .pods()
    .filter((pod) => !isDeleting(pod))
    .sort(byName)
    .flatMap((pod) =>
      (pod.status?.containerStatuses ?? []).flatMap(({ name, state }) =>
        state?.running && (typeof logsTo !== 'function' || logsTo(name, pod))
          ? [{ pod, name, startedAt: state.running.startedAt ?? '' }]
          : [],
      ),
    );
}

/**
 * Times silence by how long the last lines have stayed the same, not by their timestamps. So
 * neither a Node's wrong clock nor a rotated log looks like a hang.
 */
function silenceUnder(
  rule: SilenceRule,
  { job, controls, record: { stall }, view }: JobContext,
  pattern: string | undefined,
): StallWait | undefined {
  const { reason, timeoutMs, intervalMs } = rule;
  const containers = loggingContainers(controls).map(
    ({ pod, name, startedAt }) => [pod.metadata.name, name, startedAt] as const,
  );
  if (containers.length === 0) return undefined;
  const { namespace = '' } = job.metadata;
  const source = logSource(intervalMs);
  const asked: LogQuestion = { namespace, containers, intervalMs, pattern };
  const question = JSON.stringify(asked);
  const line = pattern === undefined ? 'a line' : 'a line that matches its progress-pattern';
  const silent = (since: number, logs: string | undefined): StallWait => ({
    reason,
    message: rule.describe(`Pod has logged ${line} since ${timestamp(since - timeoutMs)}`),
    since,
    logs,
  });
  const known = stall?.reason === reason ? stall : undefined;

  const reading = view.poll(source, question);
  if (!reading) return known && { ...silent(known.since, known.logs), presumed: true };
  if (!reading.ok) {
    const message = `Its progress is not being watched, as ${reading.error}.`;
    return { reason: LOGS_UNREADABLE, message };
  }
  const { lastLines } = reading.answer;
  if (lastLines === undefined) return undefined;
  const dueAt = Math.ceil((reading.sameSince ?? view.now()) + timeoutMs);
  // A changed timeout starts a new stall. A record from release 0.1.0 has only the digest.
  const logs = `${lastLines}/${timeoutMs}`;
  if (known?.logs === logs || known?.logs === lastLines) {
    // Only recent lines are matched, so a new leader cannot know what came while none watched.
    const presumed = pattern !== undefined && !view.reached(dueAt);
    return { ...silent(known.since, known.logs), presumed };
  }
  if (reading.askedAt >= dueAt) return silent(dueAt, logs);
  view.poll(source, question, { askedAfter: dueAt });
  return undefined;
}

function progressRule(timeoutMs: number, intervalMs: number): SilenceRule {
  return {
    reason: NO_PROGRESS,
    timeoutMs,
    intervalMs,
    describe: (silence) =>
      `No ${silence}, and its progress-timeout is ${formatDuration(timeoutMs)}.`,
  };
}

const chosenRule = (timeoutMs: number): SilenceRule =>
  progressRule(timeoutMs, Math.min(Math.max(timeoutMs / READS_PER_TIMEOUT, 1000), 60_000));

/** For a job that has GPUs or a pattern, and no timeout. A short job costs no request. */
function defaultRule(
  pods: readonly Pod[],
  hasPattern: boolean,
  view: View,
): SilenceRule | undefined {
  const intervalMs = DEFAULT_TIMEOUT_MS / READS_PER_TIMEOUT;
  const pod = pods.find(({ spec }) => hasPattern || asksForGpu(spec));
  return pod && view.reached(timeOf(pod.metadata.creationTimestamp) + intervalMs)
    ? progressRule(DEFAULT_TIMEOUT_MS, intervalMs)
    : undefined;
}

function rejoiningRule(
  { controls, record, view }: JobContext,
  pods: readonly Pod[],
): SilenceRule | undefined {
  const rank = restartedRank(controls, pods);
  if (!rank || (record.stall?.reason !== RANK_RESTARTED && view.reached(rank.at + REJOINING_MS)))
    return undefined;
  return {
    reason: RANK_RESTARTED,
    timeoutMs: 60_000,
    intervalMs: 30_000,
    describe: (silence) =>
      `Pod ${rank.pod} started again at ${timestamp(rank.at)} while its peers ran on, and no ${silence}.`,
  };
}

/** The wait of a job whose logs show no progress, or cannot be read. */
export function silenceOf(
  context: JobContext,
  { progressMs, progressPattern }: Overrides,
  pods: readonly Pod[],
): StallWait | undefined {
  const { controls, policy, view } = context;
  if (progressMs === 0 || !policy.readsLogs || typeof controls.logsTo === 'string')
    return undefined;
  const under = (rule: SilenceRule | undefined) =>
    rule && silenceUnder(rule, context, progressPattern);
  const overall = under(
    progressMs ? chosenRule(progressMs) : defaultRule(pods, progressPattern !== undefined, view),
  );
  if (progressMs && overall) return overall;
  const rejoining = under(rejoiningRule(context, pods));
  return rejoining?.reason === RANK_RESTARTED ? rejoining : overall;
}
