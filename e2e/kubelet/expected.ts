// The parts of a Report that many troubles share.
import type { ContainerReport, Report } from './report.js';

const conditions = (sandbox: string, ready: string, initialized = 'True') => ({
  PodReadyToStartContainers: sandbox,
  Initialized: initialized,
  Ready: ready,
  ContainersReady: ready,
});

const UNREADY = 'False ContainersNotReady';
const UNINITIALIZED = 'False ContainersNotInitialized';

export const CONDITIONS = {
  noSandbox: conditions('False', UNREADY),
  noSandboxForInit: conditions('False', UNREADY, UNINITIALIZED),
  initializing: conditions('True', UNREADY, UNINITIALIZED),
  unready: conditions('True', UNREADY),
  ready: conditions('True', 'True'),
  failed: conditions('False', 'False PodFailed'),
  completed: conditions('False', 'False PodCompleted', 'True PodCompleted'),
};

/** Of a container that has run. */
export const RAN = ['Normal Pulled', 'Normal Created', 'Normal Started'];

export const down = (state: string, more: Partial<ContainerReport> = {}): ContainerReport => ({
  state,
  started: false,
  ready: false,
  restarted: false,
  ...more,
});

export const up = (more: Partial<ContainerReport> = {}) =>
  down('running', { started: true, ready: true, ...more });

export const report = (
  phase: string,
  conditions: Report['conditions'],
  containers: Report['containers'],
  events: readonly string[],
): Report => ({ phase, conditions, ...(containers && { containers }), events: [...events].sort() });

/** Before the kubelet has tried a container. */
export const creating = (...events: string[]) =>
  report('Pending', CONDITIONS.noSandbox, [down('waiting ContainerCreating')], events);

export const held = (reason: string, ...events: string[]) =>
  report('Pending', CONDITIONS.unready, [down(`waiting ${reason}, with a message`)], events);

export const failed = (exit: string, ...events: string[]) =>
  report('Failed', CONDITIONS.failed, [down(`terminated ${exit}`)], events);

export function crashLoop(exit: string, ...events: string[]): Report {
  const earlier = { lastState: `terminated ${exit}`, restarted: true };
  const container = down('waiting CrashLoopBackOff, with a message', earlier);
  return report('Running', CONDITIONS.unready, [container], [...events, 'Warning BackOff']);
}
