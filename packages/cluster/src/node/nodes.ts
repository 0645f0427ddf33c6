import { randomUUID } from 'node:crypto';
import { Lease, Node, timestamp, trueCondition } from '@headway-k8s/core';
import { messageOf, type Logger } from '@headway-k8s/core/internal';
import {
  UserError,
  watchKind,
  WorkQueue,
  type ApiClient,
  type KindWatch,
} from '@headway-k8s/core/runtime';
import type { NodeSpec } from '../cluster.js';
import { warning } from './event-recorder.js';
import type { Kubelet } from './kubelet.js';

const MANAGER = 'headway-local-node';
const HEARTBEAT_MS = 10_000;
const LEASE_SECONDS = 40;
const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;
export const CAPACITY = {
  cpu: '256',
  memory: '1Ti',
  'ephemeral-storage': '10Ti',
  pods: '1000',
  'nvidia.com/gpu': '8',
};

export interface NodesOptions {
  readonly client: ApiClient;
  readonly kubelet: Kubelet;
  /** Where the API server reaches the kubelet's API. Without it, the Nodes have no address. */
  readonly endpoint?: { readonly hostIP: string; readonly port: number };
  readonly log: Logger;
}

interface Boot {
  readonly bootID: string;
  readonly capacity: Record<string, string>;
}

/** Registers our Nodes and sends their heartbeats. */
export class Nodes {
  private readonly alive = new Map<string, Boot & { uid: string }>();
  private readonly lost = new Set<string>();
  /** As under a real kubelet, a Node whose object is deleted and made again runs Pods again. */
  private readonly deleted = new Map<string, Boot>();
  private readonly stored: KindWatch<Node>;
  private readonly heartbeats: WorkQueue;

  constructor(private readonly options: NodesOptions) {
    const { client, kubelet, log } = options;
    this.heartbeats = new WorkQueue({
      handle: (name) => this.heartbeat(name),
      onError: (node, error) => log.warn('heartbeat failed', { node, cause: messageOf(error) }),
      backoff: { firstMs: 500, longestMs: 5000 },
    });
    this.stored = watchKind(client, Node, {
      onChange: ({ key, before, after }) => {
        const boot = this.alive.get(key);
        if (boot && boot.uid === before?.metadata.uid && boot.uid !== after?.metadata.uid) {
          this.alive.delete(key);
          this.deleted.set(key, boot);
          void kubelet.dropNode(key);
        }
        if (after) this.readopt(after);
      },
    });
  }

  /** Adds a Node. Adding one with the name of a lost Node simulates its reboot. */
  async add({ name, labels, taints, capacity: own }: NodeSpec): Promise<void> {
    const { client, kubelet } = this.options;
    const capacity = { ...CAPACITY, ...own };
    const boot = { bootID: randomUUID(), capacity };
    const metadata = {
      name,
      labels: {
        'kubernetes.io/hostname': name,
        'kubernetes.io/os': 'linux',
        'kubernetes.io/arch': ARCHITECTURE,
        ...labels,
      },
    };
    const manifest = { metadata, spec: { taints }, status: this.status(name, boot) };
    this.deleted.delete(name);
    try {
      const returning = this.lost.has(name) ? await client.get(Node, { name }) : undefined;
      const node = returning
        ? await client.patch(Node, { name }, { metadata, spec: manifest.spec })
        : await client.create(Node, manifest);
      this.lost.delete(name);
      this.alive.set(name, { ...boot, uid: node.metadata.uid });
      if (returning) {
        const message = `Node ${name} has been rebooted, boot id: ${boot.bootID}`;
        // In Node Events, a kubelet puts the Node's name in the uid field.
        const subject = { ...node, metadata: { ...node.metadata, uid: name } };
        kubelet.events.on(subject, name)(warning('Rebooted', message));
      }
      await kubelet.adoptNode(name, capacity, Boolean(returning));
      await this.heartbeat(name, Boolean(returning));
    } catch (error) {
      throw new UserError(`Cannot add the Node "${name}": ${messageOf(error)}`);
    }
  }

  async lose(name: string): Promise<void> {
    if (!this.alive.delete(name)) throw new UserError(`No running Node is named "${name}".`);
    this.lost.add(name);
    await this.options.kubelet.dropNode(name);
  }

  private readopt({ metadata: { name, uid } }: Node): void {
    const { kubelet, log } = this.options;
    const boot = this.deleted.get(name);
    if (!boot) return;
    this.deleted.delete(name);
    this.alive.set(name, { ...boot, uid });
    this.heartbeats.add(name);
    kubelet
      .adoptNode(name, boot.capacity, true)
      .catch((error: unknown) =>
        log.warn('cannot run Pods again', { node: name, cause: messageOf(error) }),
      );
  }

  private async heartbeat(name: string, withStatus = false): Promise<void> {
    const { client } = this.options;
    const node = this.alive.get(name);
    if (!node) return;
    this.heartbeats.addAfter(name, HEARTBEAT_MS);

    const owner = { apiVersion: 'v1', kind: 'Node', name, uid: node.uid };
    const lease = {
      metadata: { name, namespace: 'kube-node-lease', ownerReferences: [owner] },
      spec: {
        holderIdentity: name,
        leaseDurationSeconds: LEASE_SECONDS,
        renewTime: new Date().toISOString().replace('Z', '000Z'),
      },
    };
    await client.apply(Lease, lease, { manager: MANAGER });

    // Missed heartbeats, as when a laptop sleeps, leave the Node's Ready condition Unknown.
    const stored = this.stored.get({ name });
    if (withStatus || (stored && !trueCondition(stored.status?.conditions, 'Ready'))) {
      const status = this.status(name, node);
      await client.patch(Node, { name }, { status }, { subresource: 'status' });
    }
  }

  private status(name: string, { bootID, capacity }: Boot) {
    const { endpoint } = this.options;
    const now = timestamp(Date.now());
    const condition = (type: string, status: string, reason: string) => ({
      type,
      status,
      reason,
      lastHeartbeatTime: now,
      lastTransitionTime: now,
    });
    return {
      capacity,
      allocatable: capacity,
      addresses: endpoint && [
        { type: 'InternalIP', address: endpoint.hostIP },
        { type: 'Hostname', address: name },
      ],
      daemonEndpoints: endpoint && { kubeletEndpoint: { Port: endpoint.port } },
      nodeInfo: {
        bootID,
        operatingSystem: 'linux',
        architecture: ARCHITECTURE,
        kubeletVersion: MANAGER,
        containerRuntimeVersion: 'headway://local',
      },
      conditions: [
        condition('MemoryPressure', 'False', 'KubeletHasSufficientMemory'),
        condition('DiskPressure', 'False', 'KubeletHasNoDiskPressure'),
        condition('PIDPressure', 'False', 'KubeletHasSufficientPID'),
        condition('Ready', 'True', 'KubeletReady'),
      ],
    };
  }
}
