import { QueueLabel, type ClusterQueue, type Workload } from '@headway-k8s/api';
import {
  containerStatusesOf,
  findCondition,
  isDeleting,
  publishedWaits,
  trueCondition,
  type Condition,
  type Pod,
} from '@headway-k8s/core';
import { counted, describeResult, isAnySuspended, resultOfAny } from '@headway-k8s/inspect';
import { jobKindOf } from '@headway-k8s/jobs';
import type { Tone } from '../terminal/screen.js';
import { borrowedResources } from './borrowing.js';
import type { ObservedJob } from './observer.js';

/** One thing that is true of a job. It is said again only when the text under its topic changes. */
export interface Fact {
  readonly topic: string;
  readonly text: string;
  readonly tone: Tone;
  /** Set if another fact has said as much. */
  readonly isRepeat?: boolean;
}

/** A restart, a failed Pod or a Warning Event. Only the first few of each sort are printed. */
export interface Occurrence {
  readonly sort: string;
  readonly text: string;
  /** The reason of an Event about the job itself, which may be that of a wait. */
  readonly ownReason?: string;
}

export const POD_COUNTS = 'pods';
const POD_STATES = ['pending', 'running', 'terminating', 'succeeded', 'failed', 'unknown'];

type PublishedWait = ReturnType<typeof publishedWaits>[number];

/** The queue says why a job has no quota on its Workload at once, and on the job if that lasts. */
function repeatsWorkload({ operator, reason, message }: PublishedWait, workload?: Workload) {
  const reserved = findCondition(workload?.status?.conditions, 'QuotaReserved');
  if (operator !== 'queue' || reserved?.status !== 'False') return false;
  return reason === 'Preempted' || message === reserved.message;
}

/** The facts about a job, with the most important last. */
export function factsOf(observed: ObservedJob): Fact[] {
  const { job, isGone, pods } = observed;
  const verdict = resultOfAny(job);
  const restarts = jobKindOf(job)?.restarts?.(job);
  const ttlSeconds = jobKindOf(job)?.ttlSecondsAfterFinished?.(job);
  const fact = (topic: string, text: string, tone: Tone = 'plain') => ({ topic, text, tone });
  const waits = publishedWaits(job).map((wait): Fact => ({
    topic: `wait ${wait.operator}`,
    text: `waiting, says the ${wait.operator} operator: ${wait.reason}: ${wait.message}`,
    tone: 'waiting',
    isRepeat: repeatsWorkload(wait, observed.workload),
  }));

  if (verdict) {
    const failure = ['failed', describeResult(verdict)].filter(Boolean).join(': ');
    const result = verdict.succeeded
      ? fact('result', 'completed', 'good')
      : fact('result', failure, 'bad');
    const removal =
      ttlSeconds === undefined ? 'deleted' : `cleaned up (its TTL is ${ttlSeconds} s)`;
    return [result, ...(isGone ? [fact('gone', removal)] : waits)];
  }
  if (isGone) return [fact('result', 'deleted before it was seen to finish', 'bad')];

  const counts = pods.length > 0 ? [fact(POD_COUNTS, podCounts(pods))] : [];
  const place = placeInLine(observed);
  const preemption = trueCondition(observed.workload?.status?.conditions, 'Preempted');
  return [
    ...(preemption ? [fact('preemption', forReaders(preemption.message), 'waiting')] : []),
    ...(restarts ? [fact('restarts', `restarted ${counted(restarts, 'time')}`, 'waiting')] : []),
    ...(place?.tone === 'waiting' ? [...counts, place] : [...(place ? [place] : []), ...counts]),
    ...(isDeleting(job) ? [fact('deleting', 'being deleted', 'waiting')] : []),
    ...waits,
  ];
}

/** The one line that best says where a job stands. */
export function summaryOf(observed: ObservedJob, isOverdue: boolean): string {
  const last = factsOf(observed).at(-1);
  if (last) return last.text;
  const { status = {} } = observed.job as { status?: object };
  if (isOverdue && isAnySuspended(observed.job)) {
    return 'suspended, and its queue has not said why; is the queue operator running?';
  }
  const isIgnored = isOverdue && Object.keys(status).length === 0;
  return isIgnored
    ? 'no controller has reported on it yet; is its operator running?'
    : 'no Pods yet';
}

/** Drops the preemptor's UIDs from a message, as they are meant for programs. */
const forReaders = (message: string) =>
  message.replace(/^Preempted/, 'preempted').replace(/ \(UID: [^)]*\)/, '');

function admissionOf(workload: Workload, queue: ClusterQueue | undefined): string {
  const again = workload.status?.schedulingStats?.evictions?.length ? ' again' : '';
  const admitted = `admitted${again} through queue ${workload.spec?.queueName ?? ''}`;
  const cohort = queue?.spec?.cohortName;
  const borrowed = cohort ? borrowedResources(workload, queue) : [];
  if (!cohort || borrowed.length === 0) return admitted;
  return `${admitted}; ClusterQueue ${queue.metadata.name} borrows ${borrowed.join(', ')} from cohort ${cohort}`;
}

function placeInLine({ job, workload, clusterQueue }: ObservedJob): Fact | undefined {
  const topic = 'queue';
  const queue = job.metadata.labels?.[QueueLabel.queueName];
  if (!workload) {
    const text = 'suspended until spec.suspend is false';
    return !queue && isAnySuspended(job) ? { topic, text, tone: 'waiting' } : undefined;
  }

  const { conditions } = workload.status ?? {};
  const eviction = trueCondition(conditions, 'Evicted');
  const reserved = findCondition(conditions, 'QuotaReserved');
  const name = workload.spec?.queueName ?? '';
  if (!reserved) return undefined;
  // A preemption has a line of its own.
  const preemption = trueCondition(conditions, 'Preempted');
  const because = ({ message }: Condition) =>
    message === preemption?.message ? '' : `: ${message}`;
  if (reserved.status !== 'True') {
    return { topic, text: `waiting in queue ${name}${because(reserved)}`, tone: 'waiting' };
  }
  if (eviction) return { topic, text: `evicted${because(eviction)}`, tone: 'waiting' };
  return trueCondition(conditions, 'Admitted')
    ? { topic, text: admissionOf(workload, clusterQueue), tone: 'plain' }
    : { topic, text: 'has quota, and waits for its admission checks', tone: 'waiting' };
}

function podCounts(pods: readonly Pod[]): string {
  const states = pods.map((pod) => {
    const phase = pod.status?.phase?.toLowerCase() ?? 'pending';
    return isDeleting(pod) && ['pending', 'running'].includes(phase) ? 'terminating' : phase;
  });
  const counts = POD_STATES.map(
    (state) => [states.filter((s) => s === state).length, state] as const,
  );
  return `Pods: ${counts
    .filter(([count]) => count > 0)
    .map((pair) => pair.join(' '))
    .join(', ')}`;
}

export function occurrencesOf({ job, pods, warnings }: ObservedJob): Occurrence[] {
  const about = (kind = '', name = '', uid = '') =>
    uid === job.metadata.uid ? '' : `${kind} ${name}: `;
  const result = resultOfAny(job);
  const detail = result ? describeResult(result) : '';
  const events = warnings
    .filter(({ message = '' }) => !detail.includes(message))
    .map(({ involvedObject: { kind, name, uid }, reason = '', message = '' }) => ({
      sort: reason,
      text: `${about(kind, name, uid)}${reason}: ${message}`,
      ownReason: uid === job.metadata.uid ? reason : undefined,
    }));

  const exits = pods
    .filter((pod) => !isDeleting(pod))
    .flatMap((pod) => {
      const { metadata, spec } = pod;
      const isSidecar = (name: string) =>
        spec.initContainers?.some((c) => c.name === name && c.restartPolicy === 'Always');
      return containerStatusesOf(pod).flatMap(({ name, state, lastState }) => {
        // A sidecar is meant to be stopped at the end.
        const exit = (isSidecar(name) ? undefined : state?.terminated) ?? lastState?.terminated;
        if (!exit?.exitCode) return [];
        const ending = `container ${name} exited with code ${exit.exitCode}`;
        const text =
          about('Pod', metadata.name, metadata.uid) +
          [ending, exit.message].filter(Boolean).join(': ');
        return [{ sort: `exit code ${exit.exitCode}`, text }];
      });
    });
  return [...events, ...exits];
}
