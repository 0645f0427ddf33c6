import { Pod, type KubeObject } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { commandOn } from '../cluster/connection.js';
import { resultOfAny } from '../objects/job-state.js';
import { podsOf, podSourceOn } from '../objects/pods.js';
import { readOnce, withWatcher } from '../cluster/reader.js';
import { refOf, titleOf } from '../cluster/ref.js';
import { readJob, type Target } from '../cluster/target.js';
import { counted } from '../cluster/text.js';
import type { LogCursor } from './log-cursor.js';
import { readBacklog } from './backlog.js';
import { chosenContainers, containerNames, labelOf, loggedRun } from './containers.js';
import { statusOf, whyNoLog } from './containers.js';
import { cursorKey, followLogs } from './follow.js';
import type { LogQuery, LogRequest } from './request.js';

interface Source {
  readonly pod: Pod;
  readonly container: string;
}

const MAX_NAMED = 3;

/** Sorts Pod names so that `worker-2` comes before `worker-10`. */
const names = new Intl.Collator('en', { numeric: true });

function sourcesAmong(pods: readonly Pod[], query: LogQuery, title: string): Source[] {
  const chosen = pods
    .toSorted((a, b) => names.compare(a.metadata.name, b.metadata.name))
    .flatMap((pod) => chosenContainers(pod, query).map((container) => ({ pod, container })));
  if (!query.previous) return chosen;
  const restarted = chosen.filter((one) => statusOf(one.pod, one.container)?.lastState?.terminated);
  if (restarted.length > 0 || chosen.length === 0) return restarted;
  throw new UserError(`no chosen container of ${title} has restarted, so none has a previous log`);
}

function inBrief(problems: readonly string[]): string[] {
  const more = problems.length - MAX_NAMED;
  return more > 0 ? [...problems.slice(0, MAX_NAMED), counted(more, 'other log')] : [...problems];
}

async function readBacklogs(request: LogRequest, sources: readonly Source[]) {
  const cursors = new Map<string, LogCursor>();
  const unstarted: string[] = [];
  const unread: string[] = [];
  for (const { pod, container } of sources) {
    const label = labelOf(pod, container);
    if (!loggedRun(pod, container)) {
      unstarted.push(`${label}: ${whyNoLog(pod, container)}`);
      continue;
    }
    try {
      cursors.set(cursorKey(pod, container), await readBacklog(request, pod, container));
    } catch (error) {
      request.signal.throwIfAborted();
      unread.push(`${label}: ${messageOf(error)}`);
    }
  }
  return { cursors, unstarted, unread };
}

function podsNow({ connection }: LogRequest, job: KubeObject): Promise<Pod[]> {
  const refuse = (what: string) => {
    throw new UserError(`cannot read ${what}`);
  };
  return podsOf(podSourceOn(connection, readOnce(connection), refuse), job);
}

/** Gives the sink the logs of a job's Pods. `isWhole` is false if one of them could not be read. */
export async function readLogs(request: LogRequest, target: Target): Promise<{ isWhole: boolean }> {
  const { connection, query, sink } = request;
  const subject = await readJob(connection, target);
  const ref = refOf(subject.object);
  if (!ref.namespace) throw new UserError(`a ${ref.kind} has no Pods`);
  const isFollowed = query.follow && !resultOfAny(subject.object);
  const pods = await podsNow(request, subject.object);
  const sources = sourcesAmong(pods, query, titleOf(ref));
  if (pods.length > 0 && sources.length === 0) {
    const known = [...new Set(pods.flatMap(containerNames))].join(', ');
    const lack = `${titleOf(ref)} has no container "${query.container ?? ''}"`;
    // A Pod that is still to come may have it, as a RayJob's submitter does.
    if (!isFollowed || ref.kind === Pod.kind) throw new UserError(`${lack}; choose from ${known}`);
    sink.note(`${lack} so far, only ${known}.`);
  }
  const { cursors, unstarted, unread } = await readBacklogs(request, sources);
  const why = commandOn(connection, 'headway', 'why', ref);

  const problems = inBrief(isFollowed ? unread : [...unread, ...unstarted]);
  if (cursors.size === 0 && !isFollowed) {
    if (sources.length === 0) throw new UserError(`${titleOf(ref)} has no Pods. See: ${why}`);
    const hint = unread.length === 0 ? `. See: ${why}` : '';
    throw new UserError(`cannot read ${problems.join('; ')}${hint}`);
  }
  for (const problem of problems) sink.note(`Could not read ${problem}`);
  if (!isFollowed) return { isWhole: problems.length === 0 };

  if (cursors.size + unread.length === 0)
    sink.note(`Waiting for a Pod of ${titleOf(ref)} to start. See: ${why}`);
  await withWatcher(connection, (watcher) => followLogs(request, subject, cursors, watcher));
  return { isWhole: true };
}
