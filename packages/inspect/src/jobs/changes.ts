import type { JobSummary } from './summary.js';

/** As in a watch with a selector, `DELETED` also means that it has left the list. */
export interface JobChange {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly job: JobSummary;
}

/** Its GPU-hours grow all the time, and one admission moves a whole line: neither is a change. */
const lasting = (job: JobSummary) =>
  JSON.stringify({ ...job, position: 0, holds: job.holds && { ...job.holds, gpuHours: 0 } });

const byUid = (jobs: readonly JobSummary[]) => new Map(jobs.map((job) => [job.uid, job]));

/**
 * The jobs whose last row says `Waiting` though they have left the list. A job stops being stuck a
 * moment before its wait goes, so each of these gets one more row.
 */
export function leftWaiting(
  before: readonly JobSummary[],
  changes: readonly JobChange[],
): JobSummary[] {
  const changed = byUid(changes.map(({ job }) => job));
  const left = changes.filter(({ type, job }) => type === 'DELETED' && job.state === 'Waiting');
  return [...before.filter(({ uid }) => !changed.has(uid)), ...left.map(({ job }) => job)];
}

/** The jobs whose place in line is all that differs, which `changesSince` leaves out. */
export function movedSince(
  shown: readonly JobSummary[],
  jobs: readonly JobSummary[],
): JobSummary[] {
  const before = byUid(shown);
  return jobs.filter((job) => {
    const old = before.get(job.uid);
    return !!old && old.position !== job.position && lasting(old) === lasting(job);
  });
}

export function changesSince(
  shown: readonly JobSummary[],
  { jobs, others }: Readonly<Record<'jobs' | 'others', readonly JobSummary[]>>,
  waiting: readonly JobSummary[] = [],
): JobChange[] {
  const before = byUid(shown);
  const listed = byUid(jobs);
  const unlisted = byUid(others);
  const left = [...shown, ...waiting.filter(({ uid }) => unlisted.get(uid)?.state !== 'Waiting')]
    .filter(({ uid }) => !listed.has(uid))
    .map((job): JobChange => {
      const gone = { ...job, state: 'Deleted', waits: [], holds: undefined } as const;
      return { type: 'DELETED', job: unlisted.get(job.uid) ?? gone };
    });
  const changed = jobs.flatMap((job): JobChange[] => {
    const old = before.get(job.uid);
    if (!old) return [{ type: 'ADDED', job }];
    if (lasting(old) === lasting(job)) return [];
    // A job with a TTL of 0 ends and is deleted between two lists, so its result gets a row first.
    const ending = job.state === 'Deleting' && !old.result ? job.result : undefined;
    const steps = ending ? [{ ...job, state: ending }, job] : [job];
    return steps.map((step) => ({ type: 'MODIFIED', job: step }));
  });
  return [...left, ...changed];
}
