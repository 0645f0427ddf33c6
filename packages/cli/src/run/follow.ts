import type { Kind, KubeObject } from '@headway-k8s/core';
import { resultOfAny, type PodLogs } from '@headway-k8s/inspect';
import { jobKindOf } from '@headway-k8s/jobs';
import { titleOf, type FileObject } from '../manifests/read.js';
import type { Screen } from '../terminal/screen.js';
import { summaryOf } from './facts.js';
import { ProgressReporter } from './progress-reporter.js';
import type { Observer, ObservedJob } from './observer.js';

const TICK_MS = 50;
const IDLE_REFRESH_MS = 1000;
const MAX_SILENCE_MS = 15_000;
/** A running operator writes something on a new job within this time. */
const FIRST_WORD_MS = 10_000;
const MAX_AWAITED_TTL_SECONDS = 30;
/** Removing a job's Pods takes their grace period, which is 30 s by default. */
const CLEANUP_PATIENCE_MS = 45_000;
const LAST_LOGS_MS = 10_000;

const tick = () => new Promise((resolve) => setTimeout(resolve, TICK_MS));

export interface Followed {
  readonly kind: Kind;
  readonly job: KubeObject;
  readonly place: string;
}

/** An object that is sent only once the job `cue` has started. */
export interface HeldBack {
  readonly title: string;
  readonly cue: FileObject;
  /** Sends it, and gives it if it is a job. */
  readonly release: () => Promise<Followed | undefined>;
}

export interface FollowOptions {
  readonly jobs: readonly Followed[];
  readonly heldBack?: readonly HeldBack[];
  readonly observer: Observer;
  readonly logs?: PodLogs;
  readonly screen: Screen;
  readonly signal: AbortSignal;
}

/** A job that ends without ever starting must not hold anything back for ever. */
function hasStarted({ job, isGone, pods }: ObservedJob): boolean {
  const hasRun = pods.some(({ status }) => ['Running', 'Succeeded'].includes(status?.phase ?? ''));
  return hasRun || isGone || !!resultOfAny(job);
}

const rowOf = ({ title, cue }: HeldBack) =>
  `${title}: held back until ${titleOf(cue.object)} has started`;

/** Shows jobs until each has ended and, if its TTL is short, gone. Gives how many succeeded. */
export async function follow(following: FollowOptions): Promise<number> {
  const { observer, logs, screen, signal } = following;
  const jobs = [...following.jobs];
  const heldBack = new Set(following.heldBack);
  for (const held of heldBack) screen.say(rowOf(held));
  const followedJobs = jobs.map(({ job }) => new FollowedJob(titleOf(job), screen));
  let trouble: string | undefined;
  let confirmAt = Date.now() + MAX_SILENCE_MS;
  let leaveAt = Infinity;

  for (let refreshAt = 0; ; await tick()) {
    signal.throwIfAborted();
    if (!observer.takeChanges() && Date.now() < refreshAt) continue;
    const observedJobs = observer.observedJobs(jobs.map(({ job }) => job));
    logs?.update(observedJobs.flatMap(({ pods }) => pods));
    const open = observedJobs.flatMap(
      (observed, index) => followedJobs[index]?.update(observed) ?? [],
    );
    open.push(...[...heldBack].map(rowOf));
    for (const held of heldBack) {
      const cue = observedJobs[jobs.findIndex(({ place }) => place === held.cue.place)];
      if (!cue || !hasStarted(cue)) continue;
      heldBack.delete(held);
      const started = await held.release();
      if (!started) continue;
      jobs.push(started);
      followedJobs.push(new FollowedJob(titleOf(started.job), screen));
    }

    if (observer.trouble !== trouble)
      screen.say(observer.trouble ?? 'In touch with the cluster again.', 'waiting');
    trouble = observer.trouble;
    const rows = trouble ? [`${trouble}; still trying`] : open;
    screen.setStatus(rows);
    if (screen.silentForMs >= MAX_SILENCE_MS) for (const row of rows) screen.say(row);

    if (Date.now() > confirmAt) {
      confirmAt += MAX_SILENCE_MS;
      for (const { kind, job } of jobs) observer.confirm(kind, job).catch(() => undefined);
    }
    if (open.length === 0) leaveAt = Math.min(leaveAt, Date.now() + LAST_LOGS_MS);
    if (open.length === 0 && (!logs?.isBehind || Date.now() > leaveAt)) {
      if (logs?.isBehind) screen.say('Some logs were not read to their end.', 'waiting');
      return observedJobs.filter(({ job }) => resultOfAny(job)?.succeeded).length;
    }
    refreshAt = Date.now() + (open.length === 0 ? 0 : IDLE_REFRESH_MS);
  }
}

class FollowedJob {
  private readonly reporter = new ProgressReporter((text, tone) =>
    this.screen.say(`${this.title}: ${text}`, tone),
  );
  private readonly overdueAt = Date.now() + FIRST_WORD_MS;
  private giveUpAt?: number;
  private isOver = false;

  constructor(
    private readonly title: string,
    private readonly screen: Screen,
  ) {}

  /** Tells what is new, and gives a status row unless there is nothing more to wait for. */
  update(observed: ObservedJob): string | undefined {
    this.reporter.tell(observed);
    const { job } = observed;
    const result = resultOfAny(job);
    const ttlSeconds = jobKindOf(job)?.ttlSecondsAfterFinished?.(job) ?? Infinity;
    this.isOver ||= observed.isGone || (!!result && ttlSeconds > MAX_AWAITED_TTL_SECONDS);
    if (this.isOver) return undefined;
    if (!result) return `${this.title}: ${summaryOf(observed, Date.now() > this.overdueAt)}`;

    this.giveUpAt ??= Date.now() + ttlSeconds * 1000 + CLEANUP_PATIENCE_MS;
    if (Date.now() < this.giveUpAt)
      return `${this.title}: finished, and waits for its TTL of ${ttlSeconds} s`;
    this.screen.say(`${this.title}: still there long after its TTL; not waiting for it`, 'waiting');
    this.isOver = true;
    return undefined;
  }
}
