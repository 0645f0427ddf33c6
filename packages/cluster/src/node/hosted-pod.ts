import { hasEnded, isDeleting, Pod, sameJson } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import type { PodStatus } from './pod-status.js';
import { PodWorker } from './pod-worker.js';
import type { PodContext, PodFailure, PodRuntime } from './runtime.js';

/** A merge patch keeps the fields that it omits, so these are cleared explicitly. */
const UNSET = { reason: null, message: null, podIP: null, podIPs: null };

/** Connects a Pod's worker to the API server: passes updates in, and writes the status out. */
export class HostedPod {
  readonly worker: PodWorker;
  private readonly context: PodContext & { pod: Pod };
  private reported?: PodStatus;
  private isAbandoned = false;

  constructor(
    context: PodContext,
    runtime: PodRuntime,
    onChange: () => void,
    admissionFailure?: PodFailure,
  ) {
    this.context = {
      ...context,
      record: (event) => {
        if (!this.isAbandoned) context.record(event);
      },
    };
    this.worker = new PodWorker(this.context, runtime, onChange, admissionFailure);
  }

  /** Kills the containers at once and records no Events, because the Pod or its Node is gone. */
  abandon(): Promise<void> {
    this.isAbandoned = true;
    this.worker.abandon();
    return this.worker.ended;
  }

  get pod(): Pod {
    return this.context.pod;
  }

  /** Ignores an older version, because write replies and watch events arrive in no fixed order. */
  update(pod: Pod): void {
    if (!isNewer(pod, this.pod)) return;
    this.context.pod = pod;
    this.worker.refresh();
  }

  /**
   * Writes the status if it has changed. Once a terminating Pod has stopped, deletes its object.
   */
  async report(client: ApiClient): Promise<void> {
    const { metadata } = this.pod;
    try {
      const { isTerminated } = this.worker;
      await this.writeStatus(client);
      if (isTerminated) await finishDeletion(client, this.pod);
    } catch (error) {
      if (hasCode(error, 404)) return;
      if (!hasCode(error, 409)) throw error;
      const fresh = await client.get(Pod, metadata);
      if (fresh?.metadata.uid !== metadata.uid) return;
      if (fresh.metadata.resourceVersion === metadata.resourceVersion) throw error;
      this.update(fresh);
      await this.report(client);
    }
  }

  private async writeStatus(client: ApiClient): Promise<void> {
    const { pod } = this;
    // Do not overwrite a terminal phase that another controller has set.
    if (hasEnded(pod)) return;
    const status = JSON.parse(JSON.stringify(this.worker.status())) as PodStatus;
    if (sameJson(status, this.reported) && !this.isMarkedUnready(status)) return;

    const own = status.conditions ?? [];
    const others = pod.status?.conditions?.filter(({ type }) => !own.some((c) => c.type === type));
    const patch = {
      metadata: { resourceVersion: pod.metadata.resourceVersion },
      status: { ...UNSET, ...status, conditions: [...(others ?? []), ...own] },
    };
    const stored = await client.patch(Pod, pod.metadata, patch, { subresource: 'status' });
    this.reported = status;
    this.update(stored);
  }

  /** The node lifecycle controller marks Pods not Ready when their Node misses heartbeats. */
  private isMarkedUnready(status: PodStatus): boolean {
    const isReady = (of?: PodStatus) =>
      of?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    return Boolean(isReady(status)) && !isReady(this.pod.status);
  }
}

export const isNewer = (pod: Pod, than: Pod) =>
  Number(pod.metadata.resourceVersion) > Number(than.metadata.resourceVersion);

export async function finishDeletion(client: ApiClient, pod: Pod): Promise<void> {
  const { uid, deletionGracePeriodSeconds, finalizers } = pod.metadata;
  // The API server deletes in two steps and can fail between them, so a grace period of 0 counts as
  // done only if a finalizer explains why the Pod remains.
  if (!isDeleting(pod) || (deletionGracePeriodSeconds === 0 && finalizers?.length)) return;
  await client.delete(Pod, pod.metadata, { gracePeriodSeconds: 0, preconditions: { uid } });
}
