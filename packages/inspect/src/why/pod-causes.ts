// From a Pod in trouble to its root cause.
import {
  containerStatusesOf,
  defineController,
  describeExit,
  findCondition,
  isKeptPod,
  Node,
  Pod,
  podTrouble,
  waiting,
  type Outcome,
  type View,
} from '@headway-k8s/core';
import {
  awaitedInitContainer,
  progressing,
  warningEvents,
  type ContainerStatus,
} from '@headway-k8s/core';
import { troubleUnlessIdle } from '@headway-k8s/jobs';
import { refOf, timeOf } from '../cluster/ref.js';
import { askBuiltIn } from './decisions.js';
import type { Diagnosis } from './diagnosis.js';
import { lastLines } from './logs.js';
import { podGroupCause } from './pod-groups.js';
import { missingReference, tooLargeForNodes } from './pod-needs.js';
import { type Chain, type Finding } from './report.js';

/** The exit code of a container that was told to stop, as when a peer had failed. */
const TERMINATED = 143;

const exitOf = ({ state, lastState }: ContainerStatus) =>
  state?.terminated ?? lastState?.terminated;

/** The container to blame: one that is down before one that has come back. */
function failedContainerOf(pod: Pod): ContainerStatus | undefined {
  const rank = (one: ContainerStatus) =>
    (one.state?.running ? 2 : 0) + Number(exitOf(one)?.exitCode === TERMINATED);
  return containerStatusesOf(pod)
    .filter((one) => exitOf(one)?.exitCode)
    .sort((a, b) => rank(a) - rank(b))[0];
}

/** The Pod that failed first, since its failure may have caused the others'. */
export function firstToFail(pods: readonly Pod[]): Pod | undefined {
  const order = (pod: Pod) => {
    const failed = failedContainerOf(pod);
    const { exitCode = TERMINATED, finishedAt = '' } = (failed && exitOf(failed)) ?? {};
    return `${Number(exitCode === TERMINATED)}${finishedAt}`;
  };
  return pods
    .filter((pod) => !isKeptPod(pod) && (pod.status?.phase === 'Failed' || failedContainerOf(pod)))
    .sort((a, b) => order(a).localeCompare(order(b)))[0];
}

async function askAbout(
  diagnosis: Diagnosis,
  pod: Pod,
  decide: (view: View) => Outcome | undefined,
): Promise<Finding | undefined> {
  const controller = defineController<Pod>({
    kind: Pod,
    uses: [{ kind: Node }, warningEvents],
    decide: (_, view) => ({ outcome: decide(view) ?? progressing }),
  });
  return (await askBuiltIn(diagnosis, controller, pod)).findings[0];
}

/** What `podTrouble` says of these Pods, as it does in every operator. */
export async function troubleAmong(
  diagnosis: Diagnosis,
  pods: readonly Pod[],
): Promise<Finding | undefined> {
  const [first] = pods;
  return first && (await askAbout(diagnosis, first, (view) => troubleUnlessIdle(view, pods)));
}

function failureOf(view: View, pod: Pod): Outcome | undefined {
  const failed = failedContainerOf(pod);
  const { phase, reason, message } = pod.status ?? {};
  const exit = failed && exitOf(failed);
  if (phase !== 'Failed' && !failed?.state?.terminated) return undefined;
  const how = exit
    ? `container ${failed.name} ended with ${describeExit(view, pod, failed.name, exit)}`
    : [reason, message?.trim()].filter(Boolean).join('; ');
  return waiting(
    'PodFailed',
    `Pod ${pod.metadata.name} failed: ${how.replace(/\.$/, '') || 'it gives no reason'}.`,
    { since: timeOf(exit?.finishedAt) },
  );
}

/** What a container left as its termination message. Operators never copy it, so it is read here. */
function lastWordsOf(container: ContainerStatus): string[] {
  const { reason, message } = exitOf(container) ?? {};
  const isItsOwn = reason === 'Error' || reason === 'OOMKilled';
  return isItsOwn && message?.trim() ? [`Its termination message: ${message.trim()}`] : [];
}

async function crashChain(diagnosis: Diagnosis, pod: Pod, finding: Finding): Promise<Chain> {
  const failed = failedContainerOf(pod);
  const describe = diagnosis.command('kubectl', 'describe', refOf(pod));
  const withoutLog = {
    advice: 'It has no log, as it never started. See its Events',
    command: describe,
  };
  if (!failed)
    return [containerStatusesOf(pod).length > 0 ? finding : { ...finding, next: withoutLog }];
  const hasStarted = exitOf(failed)?.reason !== 'StartError';
  const { name, state, restartCount } = failed;
  // A kubelet counts a restart for a container that it loses track of, as in an eviction.
  const hasRestarted = restartCount > 0 && exitOf(failed)?.reason !== 'ContainerStatusUnknown';
  const isPrevious = !state?.terminated;
  const logs = ['-c', name, ...(isPrevious ? ['--previous'] : [])];
  const told = {
    ...finding,
    facts: [...(hasRestarted ? [`Restarts so far: ${restartCount}.`] : []), ...lastWordsOf(failed)],
    log: hasStarted ? await lastLines(diagnosis, pod, name, isPrevious) : [],
    wakes:
      finding.reason === 'CrashLoop' ? 'the kubelet, which restarts it with backoff' : undefined,
    next: hasStarted
      ? {
          advice: 'Read the whole log',
          command: diagnosis.command('headway', 'logs', refOf(pod), ...logs),
        }
      : withoutLog,
  };
  if (exitOf(failed)?.reason !== 'OOMKilled') return [told];
  const { resources } =
    [...(pod.spec.initContainers ?? []), ...pod.spec.containers].find((one) => one.name === name) ??
    {};
  const limit = resources?.limits?.['memory'];
  const how = limit ? `at its limit of ${limit}` : 'as its Node ran out; it has no limit';
  const message = `Container ${name} of Pod ${pod.metadata.name} was killed for its memory, ${how}.`;
  return [told, { reason: 'OOMKilled', message, object: refOf(pod) }];
}

async function startingChain(diagnosis: Diagnosis, pod: Pod, finding: Finding): Promise<Chain> {
  const init = awaitedInitContainer(pod);
  if (!init) return withRoot(finding, await missingReference(diagnosis, pod));
  const logs = diagnosis.command('headway', 'logs', refOf(pod), '-c', init.name);
  return [
    {
      ...finding,
      since: timeOf(init.state?.running?.startedAt),
      log: await lastLines(diagnosis, pod, init.name),
      wakes: `the end of init container ${init.name}`,
      next: { advice: 'See what it waits for', command: logs },
    },
  ];
}

const withRoot = (finding: Finding, root: Finding | undefined): Chain =>
  root ? [finding, root] : [finding];

function sinceOf({ metadata, spec, status }: Pod): number | undefined {
  const condition = findCondition(status?.conditions, spec.nodeName ? 'Ready' : 'PodScheduled');
  return timeOf(
    metadata.deletionTimestamp ?? condition?.lastTransitionTime ?? metadata.creationTimestamp,
  );
}

export async function podChain(diagnosis: Diagnosis, pod: Pod): Promise<Chain | undefined> {
  const found = await askAbout(
    diagnosis,
    pod,
    (view) => podTrouble(view, [pod]) ?? failureOf(view, pod),
  );
  if (!found) return undefined;
  // Nothing wakes a Pod that has failed.
  const wakes = found.reason === 'PodFailed' ? undefined : found.wakes;
  const finding = { ...found, wakes, since: found.since ?? sinceOf(pod) };
  switch (finding.reason) {
    case 'CrashLoop':
    case 'PodFailed':
      return crashChain(diagnosis, pod, finding);
    case 'PodNotReady':
      return failedContainerOf(pod)?.state?.terminated
        ? crashChain(diagnosis, pod, finding)
        : [finding];
    case 'PodStarting':
      return startingChain(diagnosis, pod, finding);
    case 'ContainerConfigError':
    case 'VolumeMountFailed':
      return withRoot(finding, await missingReference(diagnosis, pod));
    case 'PodNotScheduled':
      return withRoot(finding, await podGroupCause(diagnosis, pod));
    case 'PodUnschedulable': {
      const isShort = finding.message.includes('Insufficient ');
      const root =
        (await missingReference(diagnosis, pod)) ??
        (isShort ? await tooLargeForNodes(diagnosis, pod) : undefined) ??
        (await podGroupCause(diagnosis, pod));
      return withRoot({ ...finding, wakes: 'room on a Node, or a new Node' }, root);
    }
    default:
      return [finding];
  }
}
