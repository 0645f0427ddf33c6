import { createHash, randomUUID } from 'node:crypto';
import { Event, Node } from '@headway-k8s/core';
import { mebibytesOf } from '../arena/processes.js';
import { conditions } from '../jobs/below.js';
import { PROGRAMS } from '../jobs/index.js';
import { inParallel, named } from '../jobs/play.js';
import { rest, scaled, type Scenario } from './scenario.js';

const NODES = 5000;
const WARNINGS = 20_000;
const NAMESPACES = 10;

const digestOf = (text: string) => createHash('sha256').update(text).digest('hex');
const keyed = (prefix: string, count: number, valueOf: (key: string) => string) =>
  Object.fromEntries(named(prefix, count).map((key) => [key, valueOf(key)]));

/** About 15 KB, as a GPU Node of a cloud is with its 50 images and its discovered features. */
function realSizedNode(name: string, index: number) {
  const resources = { cpu: '96', memory: '1Ti', pods: '110', 'nvidia.com/gpu': '8' };
  const labels = {
    'kubernetes.io/hostname': name,
    'example.com/rack': `r${index >> 4}`,
    'topology.kubernetes.io/zone': `zone-${index % 3}`,
    ...keyed('feature.node.kubernetes.io/cpu-cpuid.F', 60, () => 'true'),
  };
  const images = named('example.com/team/image', 50).map((image) => ({
    names: [`${image}@sha256:${digestOf(image + (index % 7))}`, `${image}:v${index % 7}`],
    sizeBytes: 1_000_000_000 + index,
  }));
  const healthy = conditions(named('Problem', 10), 'NoProblem').map((condition) => ({
    ...condition,
    status: 'False',
    message: 'The check has found no problem',
  }));
  return {
    metadata: {
      name,
      labels,
      annotations: keyed('example.com/id', 6, (key) => digestOf(key + name)),
    },
    spec: { providerID: `cloud:///${randomUUID()}` },
    status: {
      capacity: resources,
      allocatable: resources,
      conditions: [...healthy, ...conditions(['Ready'], 'KubeletReady')],
      images,
    },
  };
}

function warningOf(name: string, namespace: string) {
  const pod = `web-${digestOf(name).slice(0, 15)}`;
  return {
    metadata: { name: `${pod}.${name}`, namespace },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name: pod, namespace, uid: randomUUID() },
    type: 'Warning',
    reason: 'BackOff',
    message: `Back-off restarting failed container main in pod ${pod}_${namespace}(${randomUUID()})`,
    lastTimestamp: new Date().toISOString(),
    source: { component: 'kubelet' },
  };
}

/** Each operator's memory beside Nodes and Warning Events, and the time that it takes to start there. */
export const largeCluster: Scenario = {
  operators: ['queue'],
  alongside: PROGRAMS.slice(1),
  sides: ['headway', 'peer-raised'],
  async run(arena, _, scale) {
    const { client, world } = arena;
    await inParallel([...named('node', scaled(NODES, scale)).entries()], ([index, name]) =>
      client.create(Node, realSizedNode(name, index)),
    );
    const namespaces = await Promise.all(named('', NAMESPACES).map(() => world.namespace()));
    await inParallel([...named('warning', scaled(WARNINGS, scale)).entries()], ([index, name]) =>
      client.create(Event, warningOf(name, namespaces[index % NAMESPACES])),
    );

    const figures: Record<string, number> = {};
    for (const program of PROGRAMS) {
      const { startMs } = await arena.enter(program);
      // Upstream's operators are ready before their caches are.
      if (arena.options.side.isOurs) figures[`${program}, start to ready, s`] = startMs / 1000;
    }
    await rest(scale);
    for (const [index, { pid }] of arena.contenders.entries())
      figures[`${PROGRAMS[index]}, memory, MiB`] = mebibytesOf(pid);
    return { figures };
  },
};
