import { hasEnded, isDeleting, Pod, sameJson } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { PodLife } from './pod-life.js';
import { type PodStatus } from './pod-status.js';
import type { PodContext, PodRuntime, Verdict } from './runtime.js';

/** A merge patch keeps what it does not name. */
const UNSET = { reason: null, message: null, podIP: null, podIPs: null };

/** A Pod's life on the node, joined to its object in the API server. */
export class HostedPod {
  readonly life: PodLife;
  private readonly context: PodContext & { pod: Pod };
  private reported?: PodStatus;
  private isAbandoned = false;

  constructor(context: PodContext, runtime: PodRuntime, onChange: () => void, shortage?: Verdict) {
    this.context = {
      ...context,
      record: (event) => {
        if (!this.isAbandoned) context.record(event);
      },
    };
    this.life = new PodLife(this.context, runtime, onChange, shortage);
  }

  /** Kills everything at once, and records no Event of that: the Pod or its Node is gone. */
  abandon(): Promise<void> {
    this.isAbandoned = true;
    this.life.abandon();
    return this.life.ended;
  }

  get pod(): Pod {
    return this.context.pod;
  }

  /** Replies and the watch both bring versions, in no fixed order. */
  see(pod: Pod): void {
    if (!isNewer(pod, this.pod)) return;
    this.context.pod = pod;
    this.life.refresh();
  }

  /** Writes the status if it has changed. Once a deleted Pod has ended, lets its object go. */
  async report(client: ApiClient): Promise<void> {
    const { metadata } = this.pod;
    try {
      const { isOver } = this.life;
      await this.writeStatus(client);
      if (isOver) await releaseIfDeleted(client, this.pod);
    } catch (error) {
      if (hasCode(error, 404)) return;
      if (!hasCode(error, 409)) throw error;
      const fresh = await client.get(Pod, metadata);
      if (fresh?.metadata.uid !== metadata.uid) return;
      if (fresh.metadata.resourceVersion === metadata.resourceVersion) throw error;
      this.see(fresh);
      await this.report(client);
    }
  }

  private async writeStatus(client: ApiClient): Promise<void> {
    const { pod } = this;
    // A Pod that someone else has ended keeps their verdict.
    if (hasEnded(pod)) return;
    const status = JSON.parse(JSON.stringify(this.life.status())) as PodStatus;
    if (sameJson(status, this.reported) && !this.isMarkedUnready(status)) return;

    const own = status.conditions ?? [];
    const others = pod.status?.conditions?.filter(({ type }) => !own.some((c) => c.type === type));
    const patch = {
      metadata: { resourceVersion: pod.metadata.resourceVersion },
      status: { ...UNSET, ...status, conditions: [...(others ?? []), ...own] },
    };
    const stored = await client.patch(Pod, pod.metadata, patch, { subresource: 'status' });
    this.reported = status;
    this.see(stored);
  }

  /** The control plane does that to the Pods of a Node that missed its heartbeats. */
  private isMarkedUnready(status: PodStatus): boolean {
    const isReady = (of?: PodStatus) =>
      of?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    return Boolean(isReady(status)) && !isReady(this.pod.status);
  }
}

export const isNewer = (pod: Pod, than: Pod) =>
  Number(pod.metadata.resourceVersion) > Number(than.metadata.resourceVersion);

export async function releaseIfDeleted(client: ApiClient, pod: Pod): Promise<void> {
  const { uid, deletionGracePeriodSeconds, finalizers } = pod.metadata;
  // A delete takes the server two steps, and can fail between them.
  if (!isDeleting(pod) || (deletionGracePeriodSeconds === 0 && finalizers?.length)) return;
  await client.delete(Pod, pod.metadata, { gracePeriodSeconds: 0, preconditions: { uid } });
}
