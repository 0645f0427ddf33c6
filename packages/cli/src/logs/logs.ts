import { Pod, type KubeObject } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { commandOn, withConnection } from '../inspect/connection.js';
import { ExitCode } from '../inspect/exit-codes.js';
import { resultOfAny } from '../inspect/job-state.js';
import { podsOf, podSourceOn } from '../inspect/pods.js';
import { readOnce, withWatcher } from '../inspect/reader.js';
import { readJob, type Target } from '../inspect/target.js';
import { remark, type Terminal } from '../inspect/terminal.js';
import type { LogCursor } from '../run/log-cursor.js';
import { counted } from '../terminal/text.js';
import { refOf, titleOf } from '../why/report.js';
import { printBacklog, type Reading } from './backlog.js';
import { chosenContainers, containerNames, labelOf, loggedRun } from './containers.js';
import { statusOf, whyNoLog } from './containers.js';
import { cursorKey, followLogs } from './follow.js';
import type { LogsOptions } from './options.js';
import { printerFor } from './printer.js';

interface Source {
  readonly pod: Pod;
  readonly container: string;
}

const MAX_NAMED = 3;

/** So that `worker-2` comes before `worker-10`. */
const names = new Intl.Collator('en', { numeric: true });

function sourcesAmong(pods: readonly Pod[], options: LogsOptions, title: string): Source[] {
  const chosen = pods
    .toSorted((a, b) => names.compare(a.metadata.name, b.metadata.name))
    .flatMap((pod) => chosenContainers(pod, options).map((container) => ({ pod, container })));
  if (!options.previous) return chosen;
  const restarted = chosen.filter((one) => statusOf(one.pod, one.container)?.lastState?.terminated);
  if (restarted.length > 0 || chosen.length === 0) return restarted;
  throw new UserError(`no chosen container of ${title} has restarted, so none has a previous log`);
}

function inBrief(problems: readonly string[]): string[] {
  const more = problems.length - MAX_NAMED;
  return more > 0 ? [...problems.slice(0, MAX_NAMED), counted(more, 'other log')] : [...problems];
}

async function printBacklogs(reading: Reading, sources: readonly Source[]) {
  const cursors = new Map<string, LogCursor>();
  const [unstarted, unread]: [string[], string[]] = [[], []];
  for (const { pod, container } of sources) {
    const label = labelOf(pod, container);
    if (!loggedRun(pod, container)) {
      unstarted.push(`${label}: ${whyNoLog(pod, container)}`);
      continue;
    }
    try {
      cursors.set(cursorKey(pod, container), await printBacklog(reading, pod, container));
    } catch (error) {
      reading.terminal.signal.throwIfAborted();
      unread.push(`${label}: ${messageOf(error)}`);
    }
  }
  return { cursors, unstarted, unread };
}

function podsNow({ connection }: Reading, job: KubeObject): Promise<Pod[]> {
  const refuse = (what: string) => {
    throw new UserError(`cannot read ${what}`);
  };
  return podsOf(podSourceOn(connection, readOnce(connection), refuse), job);
}

async function show(reading: Reading, target: Target): Promise<number> {
  const { connection, options, terminal } = reading;
  const subject = await readJob(connection, target);
  const ref = refOf(subject.object);
  if (!ref.namespace) throw new UserError(`a ${ref.kind} has no Pods`);
  const isFollowed = options.follow && !resultOfAny(subject.object);
  const pods = await podsNow(reading, subject.object);
  const sources = sourcesAmong(pods, options, titleOf(ref));
  if (pods.length > 0 && sources.length === 0) {
    const known = [...new Set(pods.flatMap(containerNames))].join(', ');
    const lack = `${titleOf(ref)} has no container "${options.container ?? ''}"`;
    // A Pod that is still to come may have it, as a RayJob's submitter does.
    if (!isFollowed || ref.kind === Pod.kind) throw new UserError(`${lack}; choose from ${known}`);
    remark(terminal, `${lack} so far, only ${known}.`);
  }
  const { cursors, unstarted, unread } = await printBacklogs(reading, sources);
  const why = commandOn(connection, 'headway', 'why', ref);

  const problems = inBrief(isFollowed ? unread : [...unread, ...unstarted]);
  if (cursors.size === 0 && !isFollowed) {
    if (sources.length === 0) throw new UserError(`${titleOf(ref)} has no Pods. See: ${why}`);
    const hint = unread.length === 0 ? `. See: ${why}` : '';
    throw new UserError(`cannot read ${problems.join('; ')}${hint}`);
  }
  for (const problem of problems) remark(terminal, `Could not read ${problem}`);
  if (!isFollowed) return problems.length > 0 ? ExitCode.unknown : ExitCode.ok;

  if (cursors.size + unread.length === 0)
    remark(terminal, `Waiting for a Pod of ${titleOf(ref)} to start. See: ${why}`);
  await withWatcher(connection, (watcher) => followLogs(reading, subject, cursors, watcher));
  return ExitCode.ok;
}

/** `headway logs`. Gives the exit code. */
export function logs(target: Target, options: LogsOptions, terminal: Terminal): Promise<number> {
  const print = printerFor(terminal, options, !!options.follow || !!options.timestamps);
  return withConnection(options, (connection) =>
    show({ connection, options, terminal, print }, target),
  );
}
