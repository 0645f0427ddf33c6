// Follows each wait of an object, across operators, to its root cause.
import { QueueGate, QueueLabel, Workload, type OperatorName } from '@headway-k8s/api';
import { isDeleting, Job, Pod, type KubeObject } from '@headway-k8s/core';
import { hasGate } from '@headway-k8s/jobs';
import { describeResult, isAnySuspended, resultOfAny } from '../objects/job-state.js';
import { podsOf } from '../objects/pods.js';
import { isExactly, refOf, type Ref } from '../cluster/ref.js';
import { OPERATOR_NAMES } from './operators.js';
import {
  askOperator,
  askBuiltIn,
  NO_FINDINGS,
  publishedOn,
  type ControllerFindings,
} from './decisions.js';
import { deletionHold, suspension, withSignsOfManager } from './generic-waits.js';
import type { Diagnosis } from './diagnosis.js';
import { jobController } from './job-controller.js';
import { kindsOf, leaderOf } from './leaders.js';
import { firstToFail, podChain, troubleAmong } from './pod-causes.js';
import { queueingOf, type Queueing } from './queueing.js';
import { type Chain, type Finding, type Timer } from './report.js';
import { keptLog } from './stalls.js';

export interface Trace {
  readonly chains: readonly Chain[];
  readonly timers: readonly Timer[];
}

const MAX_DEPTH = 8;
const MAX_FOLLOWED = 3;
/** The kinds that have waits of their own to follow, beside the frameworks' jobs. */
const FOLLOWED = [Pod, Job, Workload];

function operatorOf({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>) {
  // The queue has controllers for the others' kinds too, so it comes last.
  const frameworks = OPERATOR_NAMES.filter((name) => name !== 'queue');
  const serves = (name: OperatorName) =>
    kindsOf(name).some((served) => isExactly({ apiVersion, kind }, served));
  return frameworks.find(serves) ?? (serves('queue') ? 'queue' : undefined);
}

/** The findings of the controller that makes its children. Undefined for a kind that is not known. */
async function ownFindings(
  diagnosis: Diagnosis,
  object: KubeObject,
): Promise<ControllerFindings | undefined> {
  if (isExactly(object, Job)) return askBuiltIn(diagnosis, jobController, object);
  if (isExactly(object, Workload)) return NO_FINDINGS;
  const operator = operatorOf(object);
  // The queue holds jobs of many kinds, but makes the children of none.
  if (!operator || (operator === 'queue' && !object.apiVersion.startsWith(`${Workload.group}/`)))
    return undefined;
  const answer = await askOperator(diagnosis, await leaderOf(diagnosis, operator, object), object);
  const message = `The ${operator} operator runs with ${object.kind} turned off.`;
  const findings: Finding[] = [{ reason: 'KindNotServed', message, object: refOf(object) }];
  return answer ?? { ...NO_FINDINGS, findings };
}

async function failureOf(diagnosis: Diagnosis, object: KubeObject): Promise<Finding | undefined> {
  const result = resultOfAny(object);
  if (!result || result.succeeded) return undefined;
  const pods = await podsOf(diagnosis, object);
  const message = describeResult(result) || 'It gives no reason.';
  const failure = { reason: 'Failed', message, object: refOf(object) } as const;
  const kept = await keptLog(diagnosis, object, pods);
  const pod = kept ? undefined : firstToFail(pods);
  return { ...failure, ...kept, blockers: pod ? [refOf(pod)] : [] };
}

/** A Job that has too few Pods because some failed. */
async function withFailedPod(diagnosis: Diagnosis, finding: Finding, object: KubeObject) {
  if (finding.reason !== 'PodsMissing' || !isExactly(object, Job)) return finding;
  const pod = firstToFail(await podsOf(diagnosis, object));
  return pod ? { ...finding, blockers: [refOf(pod)] } : finding;
}

async function findingsOf(
  diagnosis: Diagnosis,
  object: KubeObject,
  own: ControllerFindings | undefined,
  queueing: Queueing,
): Promise<Finding[]> {
  const said =
    own?.findings ??
    publishedOn(object).filter(
      ({ operator }) => operator !== 'queue' || queueing.findings.length === 0,
    );
  const refined = await Promise.all(
    said
      .filter(({ reason }) => reason !== 'Suspended')
      .map((finding) => withFailedPod(diagnosis, withSignsOfManager(finding, object), object)),
  );
  // The queue's `NoPods` is dropped if the job's own controller gives the cause.
  const queued = queueing.findings.filter(({ reason }) => reason !== 'NoPods' || !refined[0]);
  const isLive = !resultOfAny(object) && !isDeleting(object);
  const isPaused =
    isLive && isAnySuspended(object) && !queued[0] && !queueing.workload && !queueing.pending;
  const found = [
    ...[own?.absence, queueing.absence, await failureOf(diagnosis, object)],
    ...[...refined, ...queued, isPaused ? suspension(diagnosis, object) : undefined],
  ].filter((finding) => finding !== undefined);

  // An annotation names no Pod to follow, and a decision may have stopped short of the Pods.
  const isTraced = [...refined, ...queued].some(({ wakes }) => wakes !== undefined);
  const pods = isTraced || isPaused ? [] : await podsOf(diagnosis, object);
  const trouble = await troubleAmong(diagnosis, isLive ? pods : pods.filter(isDeleting));
  const all = trouble
    ? [trouble, ...found.filter(({ reason }) => reason !== trouble.reason)]
    : found;
  const hold = deletionHold(diagnosis, object);
  if (hold && (hold.reason === 'FinalizerPending' || all.length === 0)) all.push(hold);
  return all.length > 0 ? all : [own?.pending ?? queueing.pending ?? []].flat();
}

/** Joins a wait to its cause. If both have the same reason, they become one finding. */
function joined(finding: Finding, [next, ...rest]: Chain): Chain {
  if (next.reason !== finding.reason) return [finding, next, ...rest];
  const isPod = next.object.kind === Pod.kind && finding.blockers?.[0]?.kind === Pod.kind;
  const merged = {
    ...next,
    // The job's message is kept, as it counts the other Pods that are in the same trouble.
    message: isPod ? finding.message : next.message,
    // A Pod's status dates only its last crash, and the job's wait dates the first.
    since:
      next.reason === 'CrashLoop' ? (finding.since ?? next.since) : (next.since ?? finding.since),
    facts: [...(next.facts ?? []), ...(finding.facts ?? [])],
  };
  return [merged, ...rest];
}

async function follow(diagnosis: Diagnosis, finding: Finding, trail: readonly string[]) {
  const leads = (finding.isRoot ? [] : (finding.blockers ?? [])).filter(
    (ref) =>
      FOLLOWED.some((kind) => isExactly(ref, kind)) || (operatorOf(ref) ?? 'queue') !== 'queue',
  );
  for (const ref of leads.slice(0, MAX_FOLLOWED)) {
    const object = await diagnosis.find(ref);
    if (!object || trail.includes(object.metadata.uid)) continue;
    const { chains } = await trace(diagnosis, object, trail);
    if (chains.length > 0) return chains.map((chain) => joined(finding, chain));
  }
  return [[finding] as const];
}

function withQuota([first, ...rest]: Chain, facts: readonly string[]): Chain {
  const has = (reason: string) => [first, ...rest].some((one) => one.reason === reason);
  if (facts.length === 0 || !has('PodUnschedulable') || has('PersistentVolumeClaimNotFound'))
    return [first, ...rest];
  const note = 'So it does not lack quota: a queue counts totals, not the room on any one Node.';
  return [{ ...first, facts: [...(first.facts ?? []), ...facts, note] }, ...rest];
}

async function tracePod(diagnosis: Diagnosis, pod: Pod): Promise<Trace> {
  const isQueued = pod.metadata.labels?.[QueueLabel.managed] !== undefined;
  const isGated = hasGate(pod, QueueGate.admission);
  const own = isQueued && isGated ? undefined : await podChain(diagnosis, pod);
  const { absence, findings, pending, timers, facts } = isQueued
    ? await queueingOf(diagnosis, pod)
    : { ...NO_FINDINGS, facts: [] };
  if (own) return { chains: [withQuota(own, facts)], timers };
  const found = [(isGated && absence) || [], findings[0] ?? pending ?? []].flat();
  return { chains: found.map((one) => [one]), timers };
}

/** `trail` has the UIDs of the objects that wait for this one. */
export async function trace(
  diagnosis: Diagnosis,
  object: KubeObject,
  trail: readonly string[] = [],
): Promise<Trace> {
  if (trail.length > MAX_DEPTH) return { chains: [], timers: [] };
  if (isExactly(object, Pod)) {
    return tracePod(diagnosis, object as Pod);
  }
  const [own, queueing] = await Promise.all([
    ownFindings(diagnosis, object),
    queueingOf(diagnosis, object),
  ]);
  const findings = await findingsOf(diagnosis, object, own, queueing);
  const below = [...trail, object.metadata.uid, queueing.workload?.metadata.uid ?? []].flat();
  const chains = (await Promise.all(findings.map((one) => follow(diagnosis, one, below)))).flat();

  const byRoot = new Map<string, Chain>();
  for (const chain of chains) {
    const {
      reason,
      object: { kind, name },
    } = chain.at(-1) ?? chain[0];
    const key = [reason, kind, name].join();
    if (!byRoot.has(key)) byRoot.set(key, withQuota(chain, queueing.facts));
  }
  return { chains: [...byRoot.values()], timers: [...(own?.timers ?? []), ...queueing.timers] };
}
