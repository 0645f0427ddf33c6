// A cluster in memory whose flavor `a` has a Topology of blocks, racks and Nodes.
import { Topology } from '@headway-k8s/api';
import { Node, Pod, timestamp } from '@headway-k8s/core';
import { HOSTNAME, topologyAssignmentOf } from '../../model/topology/assignment.js';
import { flavor, podSet, stored, template, workload } from '../../objects.fixture.js';
import { team, TestCluster } from '../cluster.fixture.js';

const GPU = 'nvidia.com/gpu';
export const LEVELS = ['block', 'rack', HOSTNAME];
export const PREEMPTS = { preemption: { withinClusterQueue: 'LowerPriority' } };

/** Its name says where it is: `a1x` is in block `a` and rack `a1`. */
export function node(name, gpus, { labels = {}, pods = 110, ready = 'True', ...spec } = {}) {
  return stored(Node, name, {
    metadata: { labels: { block: name[0], rack: name.slice(0, 2), [HOSTNAME]: name, ...labels } },
    spec,
    status: { allocatable: { [GPU]: gpus, pods }, conditions: [{ type: 'Ready', status: ready }] },
  });
}

/** A Pod that no queue knows. */
export const otherPod = (name, nodeName, gpus, phase = 'Running') =>
  stored(Pod, name, { ...template({ [GPU]: gpus }, { nodeName }), status: { phase } });

export const pods = (count, gpus, topologyRequest?, name = 'main') => ({
  ...podSet({ [GPU]: gpus }, { name, count }),
  topologyRequest,
});

export const slices = (level, size) => ({
  podSetSliceRequiredTopology: level,
  podSetSliceSize: size,
});

export const gpuQueue = (name, spec = {}, gpus = 1000) =>
  team(name, [{ a: { [GPU]: gpus } }], spec);

export class Racks extends TestCluster {
  /** `nodes` has the GPUs of each Node, by name. */
  constructor(nodes, { queues = [gpuQueue('q', PREEMPTS)], levels = LEVELS, more = [] } = {}) {
    super([
      stored(Topology, 'racks', { spec: { levels: levels.map((nodeLabel) => ({ nodeLabel })) } }),
      flavor('a', { topologyName: 'racks' }),
      Object.entries(nodes).map(([name, gpus]) => node(name, gpus)),
      ...queues,
      more,
    ]);
  }

  /** Adds a Workload to the queue named by the first letter of its name. */
  add(name, podSets, spec = {}) {
    const metadata = { creationTimestamp: timestamp((this.now += 1000)) };
    this.put(workload(name, [podSets].flat(), { queueName: name[0], metadata, ...spec }));
    return this;
  }

  /** How many Pods each domain has. Undefined unless the Workload holds quota. */
  placesOf(name, index = 0) {
    const placed = topologyAssignmentOf(this.get(name).status?.admission?.podSetAssignments[index]);
    return (
      placed &&
      Object.fromEntries(placed.domains.map(({ values, count }) => [values.at(-1), count]))
    );
  }

  /** Deletes Nodes, and marks them on the Workloads that had them, as the Workload controller does. */
  fail(...names) {
    for (const name of names) this.remove(this.get(name, 'Node'));
    for (const { metadata } of this.reserving()) {
      const unhealthyNodes = names
        .filter((name) => this.placesOf(metadata.name)[name])
        .map((name) => ({ name }));
      this.setConditions(metadata.name, [], { unhealthyNodes });
    }
    return this;
  }
}
