import type { RayService, RayServiceStatus } from '@headway-k8s/api';
import { findCondition, progressing, sameJson, setCondition, timestamp } from '@headway-k8s/core';
import type { Condition, Decision, Draft, View } from '@headway-k8s/core';
import { StatusDraft } from '@headway-k8s/jobs';
import { CONFIG_REJECTED } from '../../dashboard/serve.source.js';

export type Role = 'active' | 'pending';

type ConditionType =
  | 'Ready'
  | 'UpgradeInProgress'
  | 'RollbackInProgress'
  | 'Suspending'
  | 'Suspended'
  | typeof CONFIG_REJECTED;

const INITIALIZING = 'Initializing';
export const TIMED_OUT = 'InitializingTimeout';

export class ServiceStatusDraft extends StatusDraft<RayService> {
  constructor(service: RayService, view: View) {
    super(service, view.now());
  }

  /** The status of one of the two clusters, to read or to edit. */
  of(role: Role): Draft<RayServiceStatus> {
    return (this.fields[`${role}ServiceStatus`] ??= {});
  }

  /** Gives a role to the cluster of this name, or to none. */
  assign(role: Role, rayClusterName?: string): void {
    this.fields[`${role}ServiceStatus`] = { rayClusterName };
  }

  promote(): void {
    this.fields.activeServiceStatus = this.of('pending');
    this.assign('pending');
  }

  /** Says that the status describes the current spec. Call it before any condition is set. */
  observeGeneration(): void {
    this.fields.observedGeneration = this.object.metadata.generation;
  }

  set(type: ConditionType, status: Condition['status'], reason: string, message: string): void {
    const { observedGeneration } = this.fields;
    const wanted = { type, status, reason, message, observedGeneration };
    this.fields.conditions = [...setCondition(this.fields.conditions, wanted, this.now)];
  }

  drop(type: ConditionType): void {
    this.dropCondition(type);
  }

  get ready(): Condition | undefined {
    return findCondition(this.fields.conditions, 'Ready');
  }

  /** When the service began to initialize, if it has not served since. */
  get initializingSince(): string | undefined {
    return this.ready?.reason === INITIALIZING ? this.ready.lastTransitionTime : undefined;
  }

  /** Starts the time of the initializing timeout afresh. */
  initialize(): void {
    for (const type of ['Ready', 'UpgradeInProgress'] as const) {
      this.drop(type);
      this.set(type, 'False', INITIALIZING, 'The service is starting.');
    }
  }

  countEndpoints(count: number): void {
    this.fields.numServeEndpoints = count || undefined;
    this.fields.serviceStatus = count > 0 ? 'Running' : undefined;
  }

  /** Sets `Ready` and `UpgradeInProgress`, from the endpoints and from the clusters that are named. */
  summarize(): void {
    const active = this.of('active').rayClusterName;
    const pending = this.of('pending').rayClusterName;
    const { reason = '' } = this.ready ?? {};
    const hasServed = reason.endsWith('ZeroServeEndpoints') || (active && reason !== INITIALIZING);
    if (this.fields.numServeEndpoints)
      this.set('Ready', 'True', 'NonZeroServeEndpoints', 'A ready Pod takes requests.');
    else if (hasServed)
      this.set('Ready', 'False', 'ZeroServeEndpoints', 'No ready Pod takes requests.');
    else if (reason !== INITIALIZING) this.initialize();

    const type = 'UpgradeInProgress';
    if (active && pending)
      this.set(
        type,
        'True',
        'BothActivePendingClustersExist',
        `RayCluster ${pending} is to replace ${active}.`,
      );
    else if (active) this.set(type, 'False', 'NoPendingCluster', 'There is one cluster.');
    else if (!this.initializingSince)
      this.set(
        type,
        'Unknown',
        'NoActiveCluster',
        'The active cluster is gone, and another is starting.',
      );
  }

  /** Forgets both clusters, which are about to be deleted. */
  clear(): void {
    this.assign('active');
    this.assign('pending');
    this.countEndpoints(0);
    this.drop(CONFIG_REJECTED);
  }

  /** Only a status that has changed gets a new time, or each write would cause the next. */
  override decided(rest?: Omit<Decision<RayService>, 'status' | 'announce'>): Decision<RayService> {
    if (sameJson(this.fields, this.object.status)) return rest ?? { outcome: progressing };
    this.fields.lastUpdateTime = timestamp(this.now);
    return super.decided(rest);
  }
}
