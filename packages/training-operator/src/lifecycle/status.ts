import type { TrainingJob } from '@headway-k8s/api';
import { findCondition, timestamp, trueCondition, type Announcement } from '@headway-k8s/core';
import { StatusDraft } from '@headway-k8s/jobs';
import type { JobContext, ReplicaContext } from '../replicas/context.js';
import { groupLabels } from '../replicas/manifests.js';
import { counter } from '../replicas/metrics.js';
import { isActive, type ReplicaState } from '../replicas/replica-state.js';

type TrainingConditionType =
  | 'Created'
  | 'Running'
  | 'Restarting'
  | 'Suspended'
  | 'Succeeded'
  | 'Failed';

const MAX_MESSAGE_LENGTH = 4096;

export class TrainingStatusDraft extends StatusDraft<TrainingJob> {
  private readonly subject: string;
  private readonly stamp: string;

  constructor(private readonly context: JobContext) {
    const { object, view } = context;
    super(object, view.now());
    this.subject = `${object.kind} ${object.metadata.name}`;
    this.stamp = timestamp(this.now);
  }

  /** Adds the Created condition. `warnings` are announced once, with the job's first status. */
  created(warnings: readonly Announcement[]): void {
    if (findCondition(this.fields.conditions, 'Created')) return;
    this.set('Created', 'True', 'Created', 'is created');
    this.announce.push(counter('created', this.context.framework, this.object), ...warnings);
  }

  /** Sets the start time, from which the deadline runs even if no Pod can start. */
  started(): void {
    if (this.is('Suspended')) {
      this.set('Suspended', 'False', 'Resumed', 'is resumed', 'Normal');
      this.fields.startTime = this.stamp;
    }
    this.fields.startTime ??= this.stamp;
  }

  heldByPodGroup(): void {
    this.fields.lastReconcileTime ??= this.stamp;
  }

  running(): void {
    this.dropCondition('Restarting');
    const event = this.context.framework.announcesRunning ? 'Normal' : undefined;
    this.set('Running', 'True', 'Running', 'is running', event);
  }

  restarting(cause: string): void {
    this.dropCondition('Running');
    this.set('Restarting', 'True', 'Restarting', `is restarting: ${cause}`, 'Warning');
  }

  suspended(): void {
    this.dropCondition('Restarting');
    if (this.is('Running')) this.set('Running', 'False', 'Suspended', 'is suspended');
    this.set('Suspended', 'True', 'Suspended', 'is suspended', 'Normal');
  }

  succeeded(): void {
    this.end('Succeeded', 'has succeeded');
    for (const counts of Object.values(this.fields.replicaStatuses ?? {})) {
      counts.succeeded = (counts.succeeded ?? 0) + (counts.active ?? 0) || undefined;
      counts.active = undefined;
    }
  }

  failed(cause: string, reason?: string): void {
    this.end('Failed', `has failed: ${cause}`, reason);
  }

  noneActive(): void {
    for (const counts of Object.values(this.fields.replicaStatuses ?? {}))
      counts.active = undefined;
  }

  count(context: ReplicaContext): void {
    const entries = context.job.groups.map((group) => {
      const those = (test: (replica: ReplicaState) => boolean) =>
        context.replicas.filter((replica) => replica.group === group && test(replica)).length ||
        undefined;
      const selector = Object.entries(groupLabels(context, group))
        .map((label) => label.join('='))
        .join();
      const counts = {
        active: those(isActive),
        succeeded: those(({ state }) => state.is === 'succeeded'),
        failed: those(({ state }) => state.is === 'failed'),
        selector: context.framework.scales ? selector : undefined,
      };
      return [group.type, counts] as const;
    });
    this.fields.replicaStatuses = Object.fromEntries(entries);
  }

  private end(type: 'Succeeded' | 'Failed', text: string, reason?: string): void {
    const { framework, object } = this.context;
    this.dropCondition('Restarting');
    const running = trueCondition(this.fields.conditions, 'Running');
    if (running)
      Object.assign(running, {
        status: 'False',
        lastUpdateTime: this.stamp,
        lastTransitionTime: this.stamp,
      });
    this.set(type, 'True', type, text, type === 'Failed' ? 'Warning' : 'Normal', reason);
    this.fields.completionTime = this.stamp;
    this.announce.push(counter(type === 'Failed' ? 'failed' : 'successful', framework, object));
  }

  /** A changed condition goes last, where `kubectl get` and the SDK look for the state. */
  private set(
    type: TrainingConditionType,
    status: 'True' | 'False',
    cause: string,
    text: string,
    event?: 'Normal' | 'Warning',
    reason = this.object.kind + cause,
  ): void {
    const current = findCondition(this.fields.conditions, type);
    if (current?.status === status && current.reason === reason) return;
    const message = `${this.subject} ${text.slice(0, MAX_MESSAGE_LENGTH).replace(/\.$/, '')}.`;
    const lastTransitionTime = current?.status === status ? current.lastTransitionTime : this.stamp;
    this.dropCondition(type);
    (this.fields.conditions ??= []).push({
      type,
      status,
      reason,
      message,
      lastUpdateTime: this.stamp,
      lastTransitionTime,
    });
    if (event) this.event(event, reason, message);
  }
}
