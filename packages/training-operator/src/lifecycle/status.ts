import type { TrainingJob, TrainingStatus } from '@headway-k8s/api';
import { draftOf, findCondition, timestamp, trueCondition } from '@headway-k8s/core';
import type { Announcement, Decision, Draft } from '@headway-k8s/core';
import { groupLabels } from '../replicas/manifests.js';
import { isActive, type Slot } from '../replicas/slots.js';
import { counter } from './metrics.js';
import type { Pass, Situation } from './pass.js';

type Type = 'Created' | 'Running' | 'Restarting' | 'Suspended' | 'Succeeded' | 'Failed';

const MAX_MESSAGE_LENGTH = 4096;

export function endingOf({ status }: TrainingJob) {
  return (
    trueCondition(status?.conditions, 'Succeeded') ?? trueCondition(status?.conditions, 'Failed')
  );
}

/** The next status of a job, and what to announce once it is stored. */
export class StatusDraft {
  readonly fields: Draft<TrainingStatus>;
  readonly announce: Announcement[] = [];
  private readonly subject: string;
  private readonly now: string;

  constructor(private readonly situation: Situation) {
    const { object, view } = situation;
    this.fields = draftOf(object.status ?? {});
    this.subject = `${object.kind} ${object.metadata.name}`;
    this.now = timestamp(view.now());
  }

  decided(rest: Pick<Decision<TrainingJob>, 'outcome' | 'writes'>): Decision<TrainingJob> {
    return { status: this.fields, announce: this.announce, ...rest };
  }

  is(type: Type): boolean {
    return trueCondition(this.fields.conditions, type) !== undefined;
  }

  /** `warnings` are said once, with the job's first status. */
  created(warnings: readonly Announcement[]): void {
    if (findCondition(this.fields.conditions, 'Created')) return;
    this.set('Created', 'True', 'Created', 'is created');
    this.announce.push(
      counter('created', this.situation.framework, this.situation.object),
      ...warnings,
    );
  }

  /** The deadline runs from here, whatever then keeps the Pods from starting. */
  started(): void {
    if (this.is('Suspended')) {
      this.set('Suspended', 'False', 'Resumed', 'is resumed', 'Normal');
      this.fields.startTime = this.now;
    }
    this.fields.startTime ??= this.now;
  }

  heldByPodGroup(): void {
    this.fields.lastReconcileTime ??= this.now;
  }

  running(): void {
    this.drop('Restarting');
    const event = this.situation.framework.announcesRunning ? 'Normal' : undefined;
    this.set('Running', 'True', 'Running', 'is running', event);
  }

  restarting(cause: string): void {
    this.drop('Running');
    this.set('Restarting', 'True', 'Restarting', `is restarting: ${cause}`, 'Warning');
  }

  suspended(): void {
    this.drop('Restarting');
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

  failed(cause: string): void {
    this.end('Failed', `has failed: ${cause}`);
  }

  noneActive(): void {
    for (const counts of Object.values(this.fields.replicaStatuses ?? {}))
      counts.active = undefined;
  }

  count(pass: Pass): void {
    const entries = pass.job.groups.map((group) => {
      const those = (test: (slot: Slot) => boolean) =>
        pass.slots.filter((slot) => slot.group === group && test(slot)).length || undefined;
      const selector = Object.entries(groupLabels(pass, group))
        .map((label) => label.join('='))
        .join();
      const counts = {
        active: those(isActive),
        succeeded: those(({ state }) => state.is === 'succeeded'),
        failed: those(({ state }) => state.is === 'failed'),
        selector: pass.framework.scales ? selector : undefined,
      };
      return [group.type, counts] as const;
    });
    this.fields.replicaStatuses = Object.fromEntries(entries);
  }

  private end(type: 'Succeeded' | 'Failed', words: string): void {
    const { framework, object } = this.situation;
    this.drop('Restarting');
    const running = trueCondition(this.fields.conditions, 'Running');
    if (running)
      Object.assign(running, {
        status: 'False',
        lastUpdateTime: this.now,
        lastTransitionTime: this.now,
      });
    this.set(type, 'True', type, words, type === 'Failed' ? 'Warning' : 'Normal');
    this.fields.completionTime = this.now;
    this.announce.push(counter(type === 'Failed' ? 'failed' : 'successful', framework, object));
  }

  private drop(type: Type): void {
    this.fields.conditions = this.fields.conditions?.filter((condition) => condition.type !== type);
  }

  /** A changed condition goes last, where `kubectl get` and the SDK look for the state. */
  private set(
    type: Type,
    status: 'True' | 'False',
    cause: string,
    words: string,
    event?: 'Normal' | 'Warning',
  ): void {
    const reason = this.situation.object.kind + cause;
    const current = findCondition(this.fields.conditions, type);
    if (current?.status === status && current.reason === reason) return;
    const message = `${this.subject} ${words.slice(0, MAX_MESSAGE_LENGTH).replace(/\.$/, '')}.`;
    const lastTransitionTime = current?.status === status ? current.lastTransitionTime : this.now;
    this.drop(type);
    (this.fields.conditions ??= []).push({
      type,
      status,
      reason,
      message,
      lastUpdateTime: this.now,
      lastTransitionTime,
    });
    if (event) this.announce.push({ type: event, reason, message });
  }
}
