// What a kubelet says of a Pod, without what differs from run to run: names, times, ids and counts.
import type { ContainerStatus, Event, Pod } from '@headway-k8s/core';

export interface ContainerReport {
  /** Such as `running`, `waiting ErrImagePull, with a message` or `terminated Error 143`. */
  readonly state: string;
  readonly lastState?: string;
  readonly started: boolean;
  readonly ready: boolean;
  readonly restarted: boolean;
}

export interface Report {
  readonly phase: string;
  /** Such as `Evicted, with a message`. */
  readonly reason?: string;
  /** By type, the status and any reason. `PodScheduled` is left out, as it is always true. */
  readonly conditions: Readonly<Record<string, string>>;
  /** Init containers come first. */
  readonly containers?: readonly ContainerReport[];
  /** The kubelet's own, such as `Warning FailedMount`: sorted, and each once. */
  readonly events: readonly string[];
}

/** Only a slow Node has it. */
const TIMING_EVENTS = ['ExceededGracePeriod'];

const describe = (words: (string | number | undefined)[], message?: string) =>
  words.filter((word) => word !== undefined).join(' ') + (message ? ', with a message' : '');

function stateOf({ running, waiting, terminated }: ContainerStatus['state'] = {}) {
  if (waiting) return describe(['waiting', waiting.reason], waiting.message);
  if (!terminated) return running && 'running';
  return describe(['terminated', terminated.reason, terminated.exitCode], terminated.message);
}

function containerReportOf(status: ContainerStatus): ContainerReport {
  const lastState = stateOf(status.lastState);
  return {
    state: stateOf(status.state) ?? 'none',
    ...(lastState && { lastState }),
    started: status.started ?? false,
    ready: status.ready,
    restarted: status.restartCount > 0,
  };
}

export function reportOf({ status = {} }: Pod, events: readonly Event[]): Report {
  const { phase = 'Pending', reason, message, conditions = [] } = status;
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const said = events
    .filter(
      ({ source, reason = '' }) =>
        source?.component === 'kubelet' && !TIMING_EVENTS.includes(reason),
    )
    .map(({ type, reason }) => describe([type, reason]));
  return {
    phase,
    ...(reason && { reason: describe([reason], message) }),
    conditions: Object.fromEntries(
      conditions
        .filter(({ type }) => type !== 'PodScheduled')
        .map(({ type, status, reason }) => [type, describe([status, reason])]),
    ),
    containers: containers.map(containerReportOf),
    events: [...new Set(said)].sort(),
  };
}
