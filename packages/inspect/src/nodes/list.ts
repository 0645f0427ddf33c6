import { NodeHistory, Topology, Workload } from '@headway-k8s/api';
import { byName, formatQuantity, Node, Pod } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { evidenceAgainst, nodeUsageOf, type NodeEvidence } from '@headway-k8s/queue-operator';
import type { Connection } from '../cluster/connection.js';
import { readOnce, unseenIn } from '../cluster/reader.js';

/** Amounts are Kubernetes quantities. A Node that takes no Pod has nothing free. */
export type NodeResource = Readonly<Record<'allocatable' | 'used' | 'free', string>>;

export interface NodeSummary {
  readonly name: string;
  /** The Topology with the most levels of which it has every label. */
  readonly topology?: string;
  /** Its place in that Topology, from the widest level down, without its hostname. */
  readonly domains: readonly { readonly level: string; readonly value: string }[];
  readonly resources: Readonly<Record<string, NodeResource>>;
  /** Why it takes no new Pod, such as `cordoned`. */
  readonly unavailable?: string;
  /** The jobs that topology has placed on it. */
  readonly jobs: readonly string[];
  /** Whether the queue operator holds that jobs fail because of this Node. */
  readonly suspect: boolean;
  /** Set for a suspect. `avoided` is whether new Pods are kept off it, and `until` when it is tried again. */
  readonly suspicion?: {
    readonly message: string;
    readonly since: string;
    readonly until: string;
    readonly avoided: boolean;
  };
  /** A Node that is no suspect may have some too. */
  readonly evidence: readonly NodeEvidence[];
}

export interface NodeList {
  readonly items: readonly NodeSummary[];
  /** What could not be read, and so is missing from `used` or `evidence`. */
  readonly unseen: readonly string[];
}

const HOSTNAME = 'kubernetes.io/hostname';

const levelsOf = ({ spec }: Topology) => spec.levels.map(({ nodeLabel }) => nodeLabel);

function summaryOf(
  { node, allocatable, used, unavailable, jobs }: ReturnType<typeof nodeUsageOf>[number],
  topologies: readonly Topology[],
  history: NodeHistory | undefined,
): NodeSummary {
  const { name, labels = {} } = node.metadata;
  const topology = topologies.find((one) => levelsOf(one).every((level) => level in labels));
  const domains = (topology ? levelsOf(topology) : [])
    .filter((level) => level !== HOSTNAME)
    .map((level) => ({ level, value: labels[level] ?? '' }));
  const resources = [...allocatable].map(([resource, all]): [string, NodeResource] => {
    const taken = used.get(resource) ?? 0n;
    const written = (amount: bigint) => formatQuantity(resource, amount);
    const free = unavailable || taken > all ? 0n : all - taken;
    return [resource, { allocatable: written(all), used: written(taken), free: written(free) }];
  });
  const { suspect, avoided = false } = history?.status ?? {};
  return {
    name,
    topology: topology?.metadata.name,
    domains,
    resources: Object.fromEntries(resources),
    unavailable,
    jobs,
    suspect: suspect !== undefined,
    suspicion: suspect && { ...suspect, avoided },
    evidence: evidenceAgainst(node, history),
  };
}

/** Every Node, in order of name, with its room counted as the queue's scheduler counts it. */
export async function listNodes(connection: Connection): Promise<NodeList> {
  const reader = readOnce(connection, { cached: true });
  const listingTopologies = reader.list(Topology);
  const [nodes, pods, workloads, topologies, histories] = await Promise.all([
    reader.list(Node),
    reader.list(Pod),
    // Only a Topology gives a Workload room on a Node.
    listingTopologies.then(({ found, unseen }) =>
      found.length > 0 || unseen ? reader.list(Workload) : { found: [] },
    ),
    listingTopologies,
    reader.list(NodeHistory),
  ]);
  if (nodes.unseen) throw new UserError(`cannot list ${nodes.unseen}`);
  const deepestFirst = topologies.found.toSorted(
    (a, b) => levelsOf(b).length - levelsOf(a).length || byName(a, b),
  );
  const usage = nodeUsageOf(viewOf([...nodes.found, ...pods.found, ...workloads.found]));
  const byNode = new Map(histories.found.map((one) => [one.metadata.name, one]));
  return {
    items: usage.map((one) => summaryOf(one, deepestFirst, byNode.get(one.node.metadata.name))),
    unseen: unseenIn([pods, workloads, topologies, histories]),
  };
}
