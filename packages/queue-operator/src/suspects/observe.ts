// Writes where a job failed, and how it then did elsewhere. A job that never fails causes no write.
import { NodeHistory, type Workload } from '@headway-k8s/api';
import {
  createdAt,
  create,
  failureFault,
  indexBy,
  isDeleting,
  isOfLaterAttempt,
} from '@headway-k8s/core';
import { Node, patch, podTrouble, recordedFaultOf, sameJson } from '@headway-k8s/core';
import { stallFault, timeOf, timestamp } from '@headway-k8s/core';
import type { Controller, Fault, Pod, View, Write } from '@headway-k8s/core';
import { evictionOf, finishOf, jobControls } from '@headway-k8s/jobs';
import type { SuspectSettings } from '../config/settings.js';
import { jobOfWorkload } from '../integrations/gated/owner.js';
import { labelledPods } from '../integrations/job-pods.js';
import { groupOf } from '../integrations/pod-group.js';
import type { GenericJob, Scope } from '../integrations/scope.js';
import {
  failedAt,
  failuresOf,
  goodRunAfter,
  jobUidOf,
  tenantOf,
  withFailure,
  type Failure,
} from './failures.js';
import { goodRunOf, hasTrouble } from './pods.js';

const historiesByJob = indexBy(NodeHistory, (history) => [
  ...new Set(failuresOf(history).map(({ job }) => job.uid)),
]);

/** One of a job's failures, with the history that holds it. */
interface Entry {
  readonly history: NodeHistory;
  readonly failure: Failure;
}

interface ObservedJob extends GenericJob {
  readonly workload: Workload;
  readonly uid: string;
  /** Those that have ended too. */
  readonly pods: readonly Pod[];
}

/**
 * The job's operator records a fault before it deletes the Pods. A tenant can forge that, but could
 * as well fail on any Node for real. Upstream's operators record none, so the Pods are read too.
 */
function latestFault({ jobKind, job, workload, pods }: ObservedJob, view: View): Fault | undefined {
  const eviction = evictionOf(workload);
  const live =
    eviction?.reason === 'PodsReadyTimeout' ? pods.filter((pod) => !isDeleting(pod)) : [];
  const trouble = podTrouble(view, live);
  return [
    recordedFaultOf(job),
    pods.some(hasTrouble)
      ? failureFault(
          view,
          jobControls(jobKind, job, view, () => pods),
        )
      : undefined,
    trouble?.state === 'waiting'
      ? stallFault(trouble, live, timeOf(eviction?.lastTransitionTime))
      : undefined,
  ].reduce((latest, one) => (one && (!latest || isOfLaterAttempt(one, latest)) ? one : latest));
}

function failureOf(
  fault: Fault,
  { job, workload, uid }: ObservedJob,
  settings: SuspectSettings,
): Failure {
  const { pod, reason, exitCode, usesGpu } = fault;
  const { namespace = '', name } = job.metadata;
  return {
    job: { kind: job.kind, namespace, name, uid },
    tenant: tenantOf(workload, settings),
    pod,
    reason,
    exitCode,
    usesGpu,
    startedAt: timestamp(Math.min(fault.startedAt, fault.at)),
    failedAt: timestamp(fault.at),
  };
}

function setFailures(history: NodeHistory, failures: readonly Failure[]): Write[] {
  if (isDeleting(history) || sameJson(failures, failuresOf(history))) return [];
  return [patch(NodeHistory, history, ({ spec }) => Object.assign(spec, { failures }))];
}

/** Adds a failure to the history of each of these Nodes that lacks it. */
function record(
  failure: Failure,
  nodes: readonly string[],
  known: readonly Entry[],
  view: View,
): Write[] {
  return nodes.flatMap((name) => {
    const node = view.get(Node, { name });
    const isKnown = known.some(({ history }) => history.metadata.name === name);
    if (isKnown || !node || timeOf(node.metadata.creationTimestamp) > failedAt(failure)) return [];
    const own = {
      ...failure,
      alsoOn: nodes.length > 1 ? nodes.filter((other) => other !== name) : undefined,
    };
    const history = view.get(NodeHistory, { name });
    return history
      ? setFailures(history, withFailure(history, own))
      : [create(NodeHistory, { metadata: { name }, spec: { failures: [own] } })];
  });
}

const timesOf = (failure: Failure) => ({
  startedAt: timeOf(failure.startedAt),
  at: failedAt(failure),
});

function recordIfNew(
  failure: Failure,
  nodes: readonly string[],
  [last]: readonly Entry[],
  { windowMs }: SuspectSettings,
  view: View,
): Write[] {
  const isKnown = last && !isOfLaterAttempt(timesOf(failure), timesOf(last.failure));
  const isExpired = failedAt(failure) + windowMs <= view.now();
  // A Node's clock may be ahead, and a forged time must not outlast the window.
  return isKnown || isExpired || !view.reached(failedAt(failure))
    ? []
    : record(failure, nodes, [], view);
}

/** The failure, with what has become of its job's next attempt. */
function withRetry(
  { history, failure }: Entry,
  { workload, pods }: ObservedJob,
  settings: SuspectSettings,
  view: View,
): Failure {
  const isNew = (pod: Pod) =>
    createdAt(pod) >= failedAt(failure) &&
    (pod.metadata.name !== failure.pod || createdAt(pod) > timeOf(failure.startedAt));
  const next = pods.filter(
    (pod) => isNew(pod) && !isDeleting(pod) && pod.status?.phase !== 'Failed',
  );
  const nodes = next.flatMap(({ spec }) => spec.nodeName ?? []).sort();
  if (nodes.includes(history.metadata.name)) return { ...failure, retry: undefined };

  const runs = next.flatMap((pod) => goodRunOf(pod) ?? []);
  const [node] = runs.length === next.length ? nodes : [];
  const from = runs.reduce((latest, run) => Math.max(latest, run.from), 0);
  const retry =
    failure.retry ?? (node === undefined ? undefined : { node, startedAt: timestamp(from) });
  if (!retry) return failure;
  // An ended Pod says nothing of the rest of its job, which may yet fail.
  const isRunning = node !== undefined && runs.some(({ to }) => to === undefined);
  const didWell =
    finishOf(workload)?.reason === 'Succeeded' ||
    (isRunning && view.reached(from + goodRunAfter(failure, settings)));
  if (!didWell) return { ...failure, retry };
  const alsoOn = failure.alsoOn?.filter((other) => !nodes.includes(other));
  return { ...failure, alsoOn, retry: { ...retry, didWell } };
}

const replace = ({ history, failure }: Entry, next: Failure) =>
  setFailures(
    history,
    failuresOf(history).map((one) => (one === failure ? next : one)),
  );

function entriesOf(uid: string, view: View): Entry[] {
  return [...view.bucket(historiesByJob, uid)]
    .flatMap((history) => failuresOf(history).map((failure) => ({ history, failure })))
    .filter(({ failure }) => failure.job.uid === uid)
    .sort(
      (a, b) =>
        failedAt(b.failure) - failedAt(a.failure) ||
        timeOf(b.failure.startedAt) - timeOf(a.failure.startedAt),
    );
}

function followUp(
  entries: readonly Entry[],
  job: ObservedJob,
  settings: SuspectSettings,
  view: View,
): Write[] {
  const [last] = entries;
  if (!last) return [];
  const isLast = ({ failure }: Entry) =>
    failure.failedAt === last.failure.failedAt && failure.startedAt === last.failure.startedAt;
  const nodes = [last.history.metadata.name, ...(last.failure.alsoOn ?? [])].sort();
  const isFresh = !entries.some((entry) => isLast(entry) && entry.failure.retry);
  // One pass may have stored a failure for only some of its Nodes.
  const missing = isFresh
    ? record({ ...last.failure, dismissed: undefined }, nodes, entries.filter(isLast), view)
    : [];
  if (missing.length > 0) return missing;
  return entries.flatMap((entry) => {
    const { failure } = entry;
    // A job that has gone on to fail elsewhere did not do well there.
    if (!isLast(entry)) return replace(entry, { ...failure, retry: undefined });
    if (failure.retry?.didWell || failure.dismissed) return [];
    return replace(entry, withRetry(entry, job, settings, view));
  });
}

function observe(workload: Workload, scope: Scope, view: View): Write[] {
  const { namespace } = workload.metadata;
  const settings = scope.settings.suspects;
  if (!workload.status?.admission || view.notInstalled(NodeHistory)) return [];
  const uid = jobUidOf(workload);
  const entries = entriesOf(uid, view);
  const finish = finishOf(workload)?.reason;
  const mayHaveFault = finish === undefined || finish === 'Failed';
  const owner = (mayHaveFault || entries.length > 0) && jobOfWorkload(workload, scope, view);
  if (!owner) return [];
  const pods = groupOf(owner.job)?.members ?? labelledPods(namespace, owner.job.metadata.uid, view);
  const job = { ...owner, workload, uid, pods };

  const fault = mayHaveFault ? latestFault(job, view) : undefined;
  const recording = fault
    ? recordIfNew(failureOf(fault, job, settings), fault.nodes, entries, settings, view)
    : [];
  return recording.length > 0 ? recording : followUp(entries, job, settings, view);
}

/** Has the Workloads' controller, which every change to a job's Pods wakes anyway, note their failures. */
export function observingFailures(controller: Controller, scope: Scope): Controller {
  return {
    ...controller,
    decide(workload, view, inFlightWrites) {
      const plan = controller.decide(workload, view, inFlightWrites);
      // To confirm a plan would list every history, and `headway why` writes nothing.
      if (plan.confirm || view.watchedSince() === undefined) return plan;
      const writes = observe(workload, scope, view);
      return writes.length > 0 ? { ...plan, writes: [...(plan.writes ?? []), ...writes] } : plan;
    },
  };
}
