import type { Cluster } from '@headway-k8s/cluster';
import { ServiceAccount } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { eventually } from '@headway-k8s/testing';

/** A Node to play troubles on. */
export interface Site {
  client: ApiClient;
  /** It must have its default ServiceAccount. */
  namespace: string;
  node: string;
  /** `missing` is in no registry, and the pull of `slow` does not end while a case looks at it. */
  images: { busybox: string; missing: string; slow: string };
  /** For each state that a case waits for. */
  timeoutMs: number;
  powerOff(): Promise<void>;
  powerOn(): Promise<void>;
}

/** Adds a Node of that name to a local cluster, in either Pod mode. */
export async function localSite(cluster: Cluster, node: string): Promise<Site> {
  const { client } = cluster;
  const namespace = 'default';
  const powerOn = () => cluster.addNode({ name: node });
  await powerOn();
  await eventually(async () => {
    const account = await client.get(ServiceAccount, { namespace, name: 'default' });
    if (!account) throw new Error(`${namespace} has no ServiceAccount`);
  });
  return {
    client,
    namespace,
    node,
    images: { busybox: 'busybox:1', missing: 'missing:1', slow: 'slow:1' },
    timeoutMs: 100_000,
    powerOff: () => cluster.loseNode(node),
    powerOn,
  };
}
