import {
  ConfigMap,
  hasEnded,
  keyOf,
  Pod,
  Secret,
  type Kind,
  type KubeObject,
} from '@headway-k8s/core';
import { messageOf, type Logger } from '@headway-k8s/core/internal';
import { watchKind, WorkQueue, type ApiClient, type KindWatch } from '@headway-k8s/core/runtime';
import { PodAddresses } from '../network/addresses.js';
import { admissionFailure } from './admission.js';
import { EventRecorder } from './event-recorder.js';
import { finishDeletion, HostedPod, isNewer } from './hosted-pod.js';
import type { PodWorker } from './pod-worker.js';
import type { PodContext, PodRuntime } from './runtime.js';

type NodeCapacity = PodContext['capacity'];

export interface KubeletOptions {
  readonly client: ApiClient;
  readonly runtime: PodRuntime;
  readonly hostIP: string;
  /** The first two octets of every Pod IP. */
  readonly podNetwork?: string;
  /** Selects the Pods to run. By default, every Pod that is bound to our Nodes. */
  readonly runs?: (pod: Pod) => boolean;
  readonly log: Logger;
}

/** Stands in for the kubelets of all our Nodes: it runs the Pods that are bound to them. */
export class Kubelet {
  readonly synced: Promise<unknown>;
  readonly events: EventRecorder;

  private readonly nodes = new Map<string, NodeCapacity>();
  private readonly hosted = new Map<string, HostedPod>();
  /** For each ConfigMap or Secret, the keys of the Pods that have read it. */
  private readonly readers = new Map<string, Set<string>>();
  private readonly addresses: PodAddresses;
  private readonly pods: KindWatch<Pod>;
  private readonly configMaps: KindWatch<ConfigMap>;
  private readonly secrets: KindWatch<Secret>;
  private readonly reports: WorkQueue;

  constructor(private readonly options: KubeletOptions) {
    const { client, log } = options;
    this.events = new EventRecorder(client);
    this.addresses = new PodAddresses(options.podNetwork);
    this.reports = new WorkQueue({
      handle: (key) => this.report(key),
      onError: (pod, error) => log.warn('cannot report on a Pod', { pod, cause: messageOf(error) }),
      backoff: { firstMs: 50, longestMs: 2000 },
    });
    this.pods = watchKind(client, Pod, { onChange: ({ key, after }) => this.follow(key, after) });
    this.configMaps = this.watchForReaders(ConfigMap);
    this.secrets = this.watchForReaders(Secret);
    this.synced = Promise.all([this.pods.synced, this.configMaps.synced, this.secrets.synced]);
  }

  pod(namespace: string, name: string): PodWorker | undefined {
    return this.hosted.get(keyOf({ namespace, name }))?.worker;
  }

  async adoptNode(name: string, capacity: NodeCapacity, isReturning: boolean): Promise<void> {
    // List the Pods of a rebooted Node, because the watch may lack their last status.
    const fields = { 'spec.nodeName': name };
    const listed = isReturning ? (await this.options.client.list(Pod, { fields })).items : [];
    const byUid = new Map(listed.map((pod) => [pod.metadata.uid, pod]));
    this.nodes.set(name, capacity);
    for (const pod of this.pods.list().filter(({ spec }) => spec.nodeName === name)) {
      const fresh = byUid.get(pod.metadata.uid);
      this.follow(keyOf(pod.metadata), fresh && isNewer(fresh, pod) ? fresh : pod);
    }
  }

  /** Kills the Node's Pods without updating their status. */
  async dropNode(name: string): Promise<void> {
    this.nodes.delete(name);
    const lost = [...this.hosted].filter(([, { pod }]) => pod.spec.nodeName === name);
    await Promise.all(lost.map(([key]) => this.drop(key)));
  }

  private follow(key: string, pod: Pod | undefined): void {
    if (this.hosted.get(key)?.pod.metadata.uid !== pod?.metadata.uid) void this.drop(key);
    const capacity = this.nodes.get(pod?.spec.nodeName ?? '');
    if (!pod || !capacity) return;

    const hosted = this.hosted.get(key);
    if (hosted) hosted.update(pod);
    else if (!hasEnded(pod) && (this.options.runs?.(pod) ?? true)) this.host(key, pod, capacity);
    this.reports.add(key);
  }

  private host(key: string, pod: Pod, capacity: NodeCapacity): void {
    const { client, runtime, hostIP } = this.options;
    const { namespace } = pod.metadata;
    const subscriptions = new Set<string>();
    const reader =
      <T extends KubeObject>(kind: Kind<T>, cache: KindWatch<T>) =>
      async (name: string) => {
        const subject = `${kind.kind}/${keyOf({ namespace, name })}`;
        subscriptions.add(subject);
        this.readers.set(subject, (this.readers.get(subject) ?? new Set()).add(key));
        // A rebooted kubelet has an empty cache, so a Pod that ran before reads from the API
        // server.
        const cached = pod.status?.startTime ? undefined : cache.get({ namespace, name });
        // Confirm a cache miss with the API server, because the Pod's watch may be ahead of this
        // one.
        return cached ?? (await client.get(kind, { namespace, name }));
      };

    const context: PodContext = {
      pod,
      hostIP,
      capacity,
      podIP: this.addresses.take(),
      configMap: reader(ConfigMap, this.configMaps),
      secret: reader(Secret, this.secrets),
      record: this.events.on(pod, pod.spec.nodeName),
    };
    const rejection = admissionFailure(pod, capacity, () => this.activeOn(pod.spec.nodeName));
    const hosted = new HostedPod(context, runtime, () => this.reports.add(key), rejection);
    this.hosted.set(key, hosted);
    void hosted.worker.ended.then(() => {
      this.addresses.free(context.podIP);
      // Keep the subscriptions if a new Pod of the same name now uses them.
      if ((this.hosted.get(key) ?? hosted) !== hosted) return;
      for (const subject of subscriptions) {
        const keys = this.readers.get(subject);
        if (keys?.delete(key) && keys.size === 0) this.readers.delete(subject);
      }
    });
  }

  private activeOn(node: string | undefined): Pod[] {
    return [...this.hosted.values()]
      .filter(({ pod, worker }) => pod.spec.nodeName === node && !worker.isTerminated)
      .map(({ pod }) => pod);
  }

  private async drop(key: string): Promise<void> {
    const hosted = this.hosted.get(key);
    this.hosted.delete(key);
    await hosted?.abandon();
  }

  private async report(key: string): Promise<void> {
    const { client } = this.options;
    const hosted = this.hosted.get(key);
    if (hosted) return hosted.report(client);

    // This Pod has no worker: it ended before its Node came back, or `runs` excludes it.
    const [namespace, name = ''] = key.split('/');
    const pod = this.pods.get({ namespace, name });
    if (pod && this.nodes.has(pod.spec.nodeName ?? '')) await finishDeletion(client, pod);
  }

  private watchForReaders<T extends KubeObject>(kind: Kind<T>): KindWatch<T> {
    return watchKind(this.options.client, kind, {
      onChange: ({ key }) => {
        for (const reader of this.readers.get(`${kind.kind}/${key}`) ?? []) {
          this.hosted.get(reader)?.worker.refresh();
        }
      },
    });
  }
}
