import type { RayCluster, RayClusterSpec, RayClusterStatus } from '@headway-k8s/api';
import {
  findCondition,
  isGpu,
  progressing,
  sameJson,
  setCondition,
  timestamp,
  trueCondition,
  waitingCause,
} from '@headway-k8s/core';
import type { Condition, Decision, Pod, Service, View, Wait } from '@headway-k8s/core';
import { StatusDraft } from '@headway-k8s/jobs';
import {
  desiredReplicas,
  desiredTotal,
  membersOf,
  minReplicasOf,
  workerCount,
} from '../../cluster-spec/size.js';
import { headsOf } from '../pods/head.js';
import { isHead, isReady, isRunning } from '../pods/pod-state.js';

type ConditionType = 'RayClusterProvisioned' | 'RayClusterSuspending' | 'RayClusterSuspended';

/** As in KubeRay's status, for those who read a condition by its index. Any other comes last. */
const CONDITION_ORDER = [
  'HeadPodReady',
  'RayClusterProvisioned',
  'RayClusterSuspended',
  'RayClusterSuspending',
];
const placeOf = ({ type }: Condition) =>
  CONDITION_ORDER.includes(type) ? CONDITION_ORDER.indexOf(type) : CONDITION_ORDER.length;

const unlessZero = (count: number) => count || undefined;

function sizesOf(spec: RayClusterSpec): RayClusterStatus {
  const members = membersOf(spec, ({ replicas = 0 }) => replicas);
  const total = (resource: string) => desiredTotal(members, (name) => name === resource);
  return {
    desiredWorkerReplicas: unlessZero(workerCount(spec, desiredReplicas)),
    minWorkerReplicas: unlessZero(workerCount(spec, minReplicasOf)),
    maxWorkerReplicas: unlessZero(workerCount(spec, ({ maxReplicas }) => maxReplicas)),
    desiredCPU: total('cpu'),
    desiredMemory: total('memory'),
    desiredGPU: desiredTotal(members, isGpu),
    desiredTPU: total('google.com/tpu'),
  };
}

function headReadiness(head: Pod | undefined): Pick<Condition, 'status' | 'reason' | 'message'> {
  if (!head) return { status: 'False', reason: 'HeadPodNotFound', message: 'Head Pod not found' };
  if (isReady(head)) return { status: 'True', reason: 'HeadPodRunningAndReady', message: '' };
  const { reason = '', message = '' } = findCondition(head.status?.conditions, 'Ready') ?? {};
  const stopped = head.status?.containerStatuses?.find(
    ({ state }) => state?.waiting ?? state?.terminated,
  );
  // A termination message is left out, as the container wrote it.
  const detail = stopped && reason === 'ContainersNotReady' ? waitingCause(stopped) : undefined;
  const cause = (detail && (detail.reason ?? stopped?.state?.terminated?.reason)) || reason;
  return {
    status: 'False',
    // The API server refuses a reason that is not one word.
    reason: /^[A-Za-z]\w*$/.test(cause) ? cause : 'Unknown',
    message: [message, detail?.message].filter(Boolean).join('; '),
  };
}

export class ClusterStatusDraft extends StatusDraft<RayCluster> {
  constructor(cluster: RayCluster, view: View) {
    super(cluster, view.now());
    this.fields.observedGeneration = cluster.metadata.generation;
  }

  /** Whether a condition is true in the stored status. */
  was(type: ConditionType): boolean {
    return trueCondition(this.object.status?.conditions, type) !== undefined;
  }

  set(type: ConditionType, holds: boolean, reason: string = type, message = ''): void {
    this.setCondition({ type, status: holds ? 'True' : 'False', reason, message });
  }

  enter(state: 'ready' | 'suspended'): void {
    if (this.fields.state === state) return;
    const stateTransitionTimes = {
      ...this.fields.stateTransitionTimes,
      [state]: timestamp(this.now),
    };
    this.merge({ state, stateTransitionTimes });
  }

  /**
   * Sets the desired sizes. They follow from the spec alone, so they are worked out once a
   * generation.
   */
  size(spec: RayClusterSpec): void {
    if (this.object.status?.observedGeneration !== this.fields.observedGeneration)
      this.merge(sizesOf(spec));
  }

  observe(pods: readonly Pod[], service: Service | undefined): void {
    const [head] = headsOf(pods, this.object);
    const workers = pods.filter((pod) => !isHead(pod));
    const { clusterIP, ports = [] } = service?.spec ?? {};
    const podIP = head?.status?.podIP;
    const endpoints = ports.flatMap(({ name, nodePort, targetPort }) =>
      name ? [[name, String(nodePort ?? targetPort)] as const] : [],
    );
    this.merge({
      availableWorkerReplicas: unlessZero(workers.filter(isRunning).length),
      readyWorkerReplicas: unlessZero(workers.filter(isReady).length),
      endpoints: service && Object.fromEntries(endpoints),
      head: {
        podName: head?.metadata.name,
        podIP,
        serviceName: service?.metadata.name,
        serviceIP: clusterIP === 'None' ? podIP : clusterIP,
      },
    });
    this.setCondition({ type: 'HeadPodReady', ...headReadiness(head) });
  }

  /** Sets or clears `ReplicaFailure`. With `warn`, a new failure is an Event too. */
  fail(failure: Pick<Wait, 'reason' | 'message'> | undefined, { warn = true } = {}): void {
    const type = 'ReplicaFailure';
    if (!failure) {
      this.dropCondition(type);
      return;
    }
    const { reason, message } = failure;
    const known = findCondition(this.fields.conditions, type);
    if (warn && known?.message !== message) this.event('Warning', reason, message);
    this.setCondition({ type, status: 'True', reason, message });
  }

  /** Only a status that has changed gets a new time, or each write would cause the next. */
  override decided(rest?: Omit<Decision<RayCluster>, 'status' | 'announce'>): Decision<RayCluster> {
    if (sameJson(this.fields, this.object.status)) return rest ?? { outcome: progressing };
    this.fields.lastUpdateTime = timestamp(this.now);
    return super.decided(rest);
  }

  private setCondition(condition: Omit<Condition, 'lastTransitionTime'>): void {
    const conditions = [...setCondition(this.fields.conditions, condition, this.now)];
    this.merge({ conditions: conditions.sort((a, b) => placeOf(a) - placeOf(b)) });
  }

  private merge(fields: RayClusterStatus): void {
    Object.assign(this.fields, fields);
  }
}
