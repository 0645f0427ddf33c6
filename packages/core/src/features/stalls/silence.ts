// Detects a job that hangs inside running Pods, from the silence of their logs.
import type { Wait } from '../../decision/outcome.js';
import type { View } from '../../decision/view.js';
import { formatDuration } from '../../input/duration.js';
import { byName, isDeleting, timestamp } from '../../objects/object.js';
import { asksForGpu } from '../pods/gpus.js';
import type { JobControls } from '../pods/job-controls.js';
import { logSource, type LogQuestion } from './logs.source.js';
import type { StallRecord } from './record.js';

export const NO_PROGRESS = 'NoProgress';
const LOGS_UNREADABLE = 'LogsUnreadable';
const DEFAULT_TIMEOUT_MS = 3_600_000;
const DEFAULT_INTERVAL_MS = DEFAULT_TIMEOUT_MS / 5;

/** `logs` is a digest of the last lines, which tells this silence from a later one. */
export type StallWait = Wait & { readonly logs?: string };

function questionAbout(controls: JobControls, intervalMs: number): LogQuestion | undefined {
  const { logsTo } = controls;
  const pods = controls.pods().filter((pod) => !isDeleting(pod));
  const containers = pods
    .toSorted(byName)
    .flatMap((pod) =>
      (pod.status?.containerStatuses ?? [])
        .filter(
          ({ name, state }) =>
            state?.running && (typeof logsTo !== 'function' || logsTo(name, pod)),
        )
        .map(
          ({ name, state }) => [pod.metadata.name, name, state?.running?.startedAt ?? ''] as const,
        ),
    );
  const namespace = pods[0]?.metadata.namespace ?? '';
  return containers.length > 0 ? { namespace, containers, intervalMs } : undefined;
}

/**
 * Times silence by how long the last lines have stayed the same, not by their timestamps. So
 * neither a Node's wrong clock nor a rotated log looks like a hang.
 */
export function silenceOf(
  controls: JobControls,
  timeoutMs: number,
  { stall }: StallRecord,
  view: View,
  intervalMs = Math.min(Math.max(timeoutMs / 5, 1000), 60_000),
): StallWait | undefined {
  const asked = questionAbout(controls, intervalMs);
  if (!asked) return undefined;
  const source = logSource(intervalMs);
  const question = JSON.stringify(asked);
  const silent = (since: number): Wait => ({
    reason: NO_PROGRESS,
    message: `No Pod has logged a line since ${timestamp(since - timeoutMs)}, and its progress-timeout is ${formatDuration(timeoutMs)}.`,
    since,
  });
  const known = stall?.reason === NO_PROGRESS ? stall : undefined;

  const reading = view.poll(source, question);
  if (!reading) return known && { ...silent(known.since), logs: known.logs, presumed: true };
  if (!reading.ok) {
    const message = `Its progress is not being watched, as ${reading.error}.`;
    return { reason: LOGS_UNREADABLE, message };
  }
  const { lastLines } = reading.answer;
  if (lastLines === undefined) return undefined;
  // A changed timeout starts a new stall. A record from release 0.1.0 has only the digest.
  const logs = `${lastLines}/${timeoutMs}`;
  if (known?.logs === logs || known?.logs === lastLines)
    return { ...silent(known.since), logs: known.logs };
  const dueAt = Math.ceil((reading.sameSince ?? view.now()) + timeoutMs);
  if (reading.askedAt >= dueAt) return { ...silent(dueAt), logs };
  view.poll(source, question, { askedAfter: dueAt });
  return undefined;
}

/** Watches a job with GPUs that has no timeout of its own. A short job costs no request. */
export function defaultSilenceOf(
  controls: JobControls,
  record: StallRecord,
  view: View,
): StallWait | undefined {
  const withGpus = controls.pods().find(({ spec }) => asksForGpu(spec));
  if (!withGpus) return undefined;
  if (!view.reached(Date.parse(withGpus.metadata.creationTimestamp) + DEFAULT_INTERVAL_MS))
    return undefined;
  return silenceOf(controls, DEFAULT_TIMEOUT_MS, record, view, DEFAULT_INTERVAL_MS);
}
