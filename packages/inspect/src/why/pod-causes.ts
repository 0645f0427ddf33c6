// From a Pod in trouble to its root cause.
import { defineController, findCondition, Node, Pod, podTrouble } from '@headway-k8s/core';
import {
  awaitedInitContainer,
  progressing,
  warningEvents,
  type ContainerStatus,
} from '@headway-k8s/core';
import { refOf, timeOf } from '../cluster/ref.js';
import { askBuiltIn } from './decisions.js';
import type { Diagnosis } from './diagnosis.js';
import { lastLines } from './logs.js';
import { podGroupCause } from './pod-groups.js';
import { missingReference, tooLargeForNodes } from './pod-needs.js';
import { type Chain, type Finding } from './report.js';

/** The exit code of a container that was told to stop, as when a peer had failed. */
const TERMINATED = 143;

const containersOf = ({ status }: Pod) => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

const exitOf = ({ state, lastState }: ContainerStatus) =>
  state?.terminated ?? lastState?.terminated;

/** The container to blame: one that is down before one that has come back. */
function failedContainerOf(pod: Pod): ContainerStatus | undefined {
  const rank = (one: ContainerStatus) =>
    (one.state?.running ? 2 : 0) + Number(exitOf(one)?.exitCode === TERMINATED);
  return containersOf(pod)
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
    .filter((pod) => pod.status?.phase === 'Failed' || failedContainerOf(pod))
    .sort((a, b) => order(a).localeCompare(order(b)))[0];
}

/** What `podTrouble` says of these Pods, as it does in every operator. */
export async function troubleAmong(
  diagnosis: Diagnosis,
  pods: readonly Pod[],
): Promise<Finding | undefined> {
  const [first] = pods;
  const controller = defineController<Pod>({
    kind: Pod,
    uses: [{ kind: Node }, warningEvents],
    decide: (_, view) => ({ outcome: podTrouble(view, pods) ?? progressing }),
  });
  return first && (await askBuiltIn(diagnosis, controller, first)).findings[0];
}

function failureOf(pod: Pod): Finding | undefined {
  const failed = failedContainerOf(pod);
  const { phase, reason, message } = pod.status ?? {};
  const exit = failed && exitOf(failed);
  if (phase !== 'Failed' && !failed?.state?.terminated) return undefined;
  const how = [
    exit &&
      `container ${failed.name} ended with exit code ${exit.exitCode} (${exit.reason ?? 'Error'})`,
    exit?.reason === 'StartError' && exit.message,
    reason,
    message,
  ].filter(Boolean);
  return {
    reason: 'PodFailed',
    message: `Pod ${pod.metadata.name} failed: ${how.join('; ').replace(/\.$/, '') || 'it gives no reason'}.`,
    object: refOf(pod),
    since: timeOf(exit?.finishedAt),
  };
}

async function crashChain(diagnosis: Diagnosis, pod: Pod, finding: Finding): Promise<Chain> {
  const failed = failedContainerOf(pod);
  const describe = diagnosis.command('kubectl', 'describe', refOf(pod));
  const withoutLog = `It has no log, as it never started. See its Events: ${describe}`;
  if (!failed) return [containersOf(pod).length > 0 ? finding : { ...finding, next: withoutLog }];
  const hasStarted = exitOf(failed)?.reason !== 'StartError';
  const { name, state, restartCount } = failed;
  const isPrevious = !state?.terminated;
  const logs = ['-c', name, ...(isPrevious ? ['--previous'] : [])];
  const told = {
    ...finding,
    facts: restartCount > 0 ? [`Restarts so far: ${restartCount}.`] : [],
    log: hasStarted ? await lastLines(diagnosis, pod, name, isPrevious) : [],
    wakes:
      finding.reason === 'CrashLoop' ? 'the kubelet, which restarts it with backoff' : undefined,
    next: hasStarted
      ? `Read the whole log: ${diagnosis.command('kubectl', 'logs', refOf(pod), ...logs)}`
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
  const logs = diagnosis.command('kubectl', 'logs', refOf(pod), '-c', init.name);
  return [
    {
      ...finding,
      since: timeOf(init.state?.running?.startedAt),
      log: await lastLines(diagnosis, pod, init.name),
      wakes: `the end of init container ${init.name}`,
      next: `See what it waits for: ${logs}`,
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
  const found = (await troubleAmong(diagnosis, [pod])) ?? failureOf(pod);
  if (!found) return undefined;
  const finding = { ...found, since: found.since ?? sinceOf(pod) };
  switch (finding.reason) {
    case 'CrashLoop':
    case 'PodFailed':
      return crashChain(diagnosis, pod, finding);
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
