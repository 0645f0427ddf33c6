import { Node } from '@headway-k8s/core';
import type { Logger } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import type { NodeSpec } from '../cluster.js';
import { Kubelet } from '../node/kubelet.js';
import { Nodes } from '../node/nodes.js';
import { scriptedDuration } from '../node/script.js';
import { SimulatedPod } from '../simulated/simulated-pod.js';
import type { GuestSettings } from '../supervisor-protocol.js';
import { isSteered, reservedNode } from './steering.js';
import { until } from './until.js';

// Reserved for benchmarks, so a made-up address is never that of a real Pod.
const POD_NETWORK = '198.18';

/**
 * Simulated Nodes beside a cluster's own. They have no address, since kind's network plugin
 * crashes on a Node that it cannot route to. A DaemonSet's Pod that tolerates them is left Pending:
 * were it called ready, its Service would send traffic nowhere.
 */
export async function startSimulatedNodes(
  { client, plain }: { client: ApiClient; plain: ApiClient },
  { nodes: wanted = [], simulatedRunFor = '' }: GuestSettings,
  log: Logger,
): Promise<Pick<Nodes, 'add' | 'lose'>> {
  const runFor = scriptedDuration(simulatedRunFor);
  const kubelet = new Kubelet({
    // Any Pod on our Nodes is ours to report on, whoever made its namespace.
    client: plain,
    log,
    runtime: (context, script) => new SimulatedPod(context, script, runFor),
    runs: ({ spec }) => isSteered(spec),
    hostIP: `${POD_NETWORK}.0.1`,
    podNetwork: POD_NETWORK,
  });
  const nodes = new Nodes({ client, kubelet, log });

  async function add(node: NodeSpec): Promise<void> {
    await nodes.add(reservedNode(node));
    // The API server taints each new Node, until the lifecycle controller has seen it ready.
    await until(`The Node "${node.name}" stays tainted as not ready`, async () => {
      const stored = await client.get(Node, { name: node.name });
      return !stored?.spec?.taints?.some(({ key }) => key === 'node.kubernetes.io/not-ready');
    });
  }
  const outcomes = await Promise.allSettled([kubelet.synced, ...wanted.map(add)]);
  // Only now, so that no Node is made after a failed start has been cleared away.
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  return { add, lose: (name) => nodes.lose(name) };
}
