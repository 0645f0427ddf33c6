import { Node } from '@headway-k8s/core';
import type { Logger } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import type { NodeSpec } from '../cluster.js';
import { Kubelet } from '../node/kubelet.js';
import { Nodes } from '../node/nodes.js';
import { scriptedDuration } from '../node/script.js';
import { SimulatedPod } from '../simulated/simulated-pod.js';
import type { ExternalSettings } from '../supervisor-protocol.js';
import { dedicatedNode, targetsSimulatedNodes } from './pod-placement.js';
import { pollUntil } from './poll.js';

// This range is reserved for benchmarks, so a simulated Pod never gets a real Pod's address.
const POD_NETWORK = '198.18';

/**
 * Adds simulated Nodes beside a cluster's real ones. They have no address, because kind's network
 * plugin crashes on a Node that it cannot route to. A DaemonSet's Pod on one stays Pending: if it
 * were reported Ready, its Service would send traffic nowhere.
 */
export async function startSimulatedNodes(
  { client, unlabelledClient }: { client: ApiClient; unlabelledClient: ApiClient },
  { nodes: wanted = [], simulatedRunFor = '' }: ExternalSettings,
  log: Logger,
): Promise<Pick<Nodes, 'add' | 'lose'>> {
  const runFor = scriptedDuration(simulatedRunFor);
  const kubelet = new Kubelet({
    // The labelling client would refuse to update Pods in namespaces that this run did not create.
    client: unlabelledClient,
    log,
    runtime: (context, script) => new SimulatedPod(context, script, runFor),
    runs: ({ spec }) => targetsSimulatedNodes(spec),
    hostIP: `${POD_NETWORK}.0.1`,
    podNetwork: POD_NETWORK,
  });
  const nodes = new Nodes({ client, kubelet, log });

  async function add(node: NodeSpec): Promise<void> {
    await nodes.add(dedicatedNode(node));
    // The API server taints each new Node, until the lifecycle controller has seen it ready.
    await pollUntil(`The Node "${node.name}" stays tainted as not ready`, async () => {
      const stored = await client.get(Node, { name: node.name });
      return !stored?.spec?.taints?.some(({ key }) => key === 'node.kubernetes.io/not-ready');
    });
  }
  const outcomes = await Promise.allSettled([kubelet.synced, ...wanted.map(add)]);
  // Throw only after every request has settled, so that no Node is created after the cleanup.
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  return { add, lose: (name) => nodes.lose(name) };
}
