import {
  findCondition,
  timestamp,
  trueCondition,
  type ContainerStatus,
  type Pod,
} from '@headway-k8s/core';
import type { PodFailure } from './runtime.js';

export type PodStatus = NonNullable<Pod['status']>;
type PodCondition = NonNullable<PodStatus['conditions']>[number];

export interface PodState {
  readonly pod: Pod;
  readonly sandboxReady: boolean;
  readonly initialized: boolean;
  readonly finalPhase?: 'Succeeded' | 'Failed';
  readonly failure?: PodFailure & { readonly isDisruption?: boolean };
  readonly init: readonly ContainerStatus[];
  readonly main: readonly ContainerStatus[];
}

export function phaseOf({ finalPhase, initialized, main }: PodState): string {
  const hasRun = ({ state, lastState }: ContainerStatus) =>
    !state?.waiting || lastState?.terminated;
  return finalPhase ?? (initialized && main.every(hasRun) ? 'Running' : 'Pending');
}

/**
 * The conditions that a kubelet owns. Each keeps its time from `earlier` until its status changes.
 */
export function conditionsOf(
  state: PodState,
  earlier: readonly PodCondition[] | undefined,
  now: number,
): PodCondition[] {
  const { pod, finalPhase, failure, init, main } = state;
  const isSidecar = ({ name }: ContainerStatus) =>
    pod.spec.initContainers?.some((c) => c.name === name && c.restartPolicy === 'Always');
  const listed = (reason: string, text: string, items: readonly ContainerStatus[]) => ({
    reason,
    message: `${text}: [${items.map(({ name }) => name).join(' ')}]`,
  });

  const incomplete = init.filter((status) => !(isSidecar(status) ? status.started : status.ready));
  const notInitialized =
    state.initialized || incomplete.length === 0
      ? undefined
      : listed('ContainersNotInitialized', 'containers with incomplete status', incomplete);

  const unready = [...init.filter(isSidecar), ...main].filter(({ ready }) => !ready);
  const notReady = finalPhase
    ? { reason: finalPhase === 'Succeeded' ? 'PodCompleted' : 'PodFailed' }
    : unready[0] && listed('ContainersNotReady', 'containers with unready status', unready);

  const closedGate = pod.spec.readinessGates?.find(
    ({ conditionType }) => !trueCondition(pod.status?.conditions, conditionType),
  );
  const gated = closedGate && {
    reason: 'ReadinessGatesNotReady',
    message: `the readiness gate "${closedGate.conditionType}" is not "True"`,
  };

  const condition = (type: string, isTrue: boolean, cause?: Partial<PodFailure>): PodCondition => {
    const status = isTrue ? 'True' : 'False';
    const before = findCondition(earlier, type);
    const since = before?.status === status ? before.lastTransitionTime : undefined;
    return { type, status, lastTransitionTime: since ?? timestamp(now), ...cause };
  };
  const unless = (type: string, blocker?: Partial<PodFailure>) =>
    condition(type, !blocker, blocker);
  const disruption = { reason: 'TerminationByKubelet', message: failure?.message };
  return [
    ...(finalPhase && failure?.isDisruption
      ? [condition('DisruptionTarget', true, disruption)]
      : []),
    condition('PodReadyToStartContainers', state.sandboxReady && !finalPhase),
    finalPhase === 'Succeeded'
      ? condition('Initialized', true, notReady)
      : unless('Initialized', notInitialized),
    unless('Ready', notReady ?? gated),
    unless('ContainersReady', notReady),
    condition('PodScheduled', true),
  ];
}
