import {
  findCondition,
  timestamp,
  trueCondition,
  type ContainerStatus,
  type Pod,
} from '@headway-k8s/core';
import type { Verdict } from './runtime.js';

export type PodStatus = NonNullable<Pod['status']>;
type PodCondition = NonNullable<PodStatus['conditions']>[number];

export interface PodFacts {
  readonly pod: Pod;
  readonly sandboxReady: boolean;
  readonly initialized: boolean;
  readonly ending?: 'Succeeded' | 'Failed';
  readonly verdict?: Verdict & { readonly isDisruption?: boolean };
  readonly init: readonly ContainerStatus[];
  readonly main: readonly ContainerStatus[];
}

export function phaseOf({ ending, initialized, main }: PodFacts): string {
  const hasRun = ({ state, lastState }: ContainerStatus) =>
    !state?.waiting || lastState?.terminated;
  return ending ?? (initialized && main.every(hasRun) ? 'Running' : 'Pending');
}

/** The conditions that a kubelet owns. Each keeps its time from `earlier` until its status changes. */
export function conditionsOf(
  facts: PodFacts,
  earlier: readonly PodCondition[] | undefined,
  now: number,
): PodCondition[] {
  const { pod, ending, verdict, init, main } = facts;
  const isSidecar = ({ name }: ContainerStatus) =>
    pod.spec.initContainers?.some((c) => c.name === name && c.restartPolicy === 'Always');
  const listed = (reason: string, text: string, items: readonly ContainerStatus[]) => ({
    reason,
    message: `${text}: [${items.map(({ name }) => name).join(' ')}]`,
  });

  const incomplete = init.filter((status) => !(isSidecar(status) ? status.started : status.ready));
  const notInitialized =
    facts.initialized || incomplete.length === 0
      ? undefined
      : listed('ContainersNotInitialized', 'containers with incomplete status', incomplete);

  const unready = [...init.filter(isSidecar), ...main].filter(({ ready }) => !ready);
  const notReady = ending
    ? { reason: ending === 'Succeeded' ? 'PodCompleted' : 'PodFailed' }
    : unready[0] && listed('ContainersNotReady', 'containers with unready status', unready);

  const closedGate = pod.spec.readinessGates?.find(
    ({ conditionType }) => !trueCondition(pod.status?.conditions, conditionType),
  );
  const gated = closedGate && {
    reason: 'ReadinessGatesNotReady',
    message: `the readiness gate "${closedGate.conditionType}" is not "True"`,
  };

  const condition = (type: string, isTrue: boolean, cause?: Partial<Verdict>): PodCondition => {
    const status = isTrue ? 'True' : 'False';
    const before = findCondition(earlier, type);
    const since = before?.status === status ? before.lastTransitionTime : undefined;
    return { type, status, lastTransitionTime: since ?? timestamp(now), ...cause };
  };
  const unless = (type: string, obstacle?: Partial<Verdict>) =>
    condition(type, !obstacle, obstacle);
  const disruption = { reason: 'TerminationByKubelet', message: verdict?.message };
  return [
    ...(ending && verdict?.isDisruption ? [condition('DisruptionTarget', true, disruption)] : []),
    condition('PodReadyToStartContainers', facts.sandboxReady && !ending),
    ending === 'Succeeded'
      ? condition('Initialized', true, notReady)
      : unless('Initialized', notInitialized),
    unless('Ready', notReady ?? gated),
    unless('ContainersReady', notReady),
    condition('PodScheduled', true),
  ];
}
