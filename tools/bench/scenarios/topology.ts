import { Workload } from '@headway-k8s/api';
import type { Arena } from '../arena/arena.js';
import { conditions, GPU, has } from '../jobs/below.js';
import { Milestones } from '../jobs/milestones.js';
import { inParallel, named } from '../jobs/play.js';
import { addNodes, LEVELS, openRacks, RACKS, racksOf, workloadOf } from '../jobs/racks.js';
import { percentile } from '../statistics.js';
import { scaled, type Scenario } from './scenario.js';

const [BLOCK, RACK, HOSTNAME] = LEVELS;

const wholeNodes = (count: number, topologyRequest: object) => [
  { name: 'main', count, gpus: 8, topologyRequest },
];

/** A Workload has `started` once it is admitted, and `ended` once it is evicted. */
async function follow(arena: Arena) {
  const milestones = new Milestones();
  await arena.watch(Workload, (workload) => {
    if (has('Admitted')(workload)) milestones.reach(workload.metadata.name, 'started');
    if (!has('Evicted')(workload)) return;
    for (const name of [workload.metadata.name, 'any']) milestones.reach(name, 'ended');
  });
  return milestones;
}

async function admitOn({ client }: Arena, node: string) {
  const { metadata } = await client.create(
    Workload,
    workloadOf(node, wholeNodes(1, { required: HOSTNAME })),
  );
  const slices = [
    { domainCount: 1, valuesPerLevel: [{ universal: node }], podCounts: { universal: 1 } },
  ];
  const assignment = {
    name: 'main',
    count: 1,
    flavors: { [GPU]: RACKS },
    resourceUsage: { [GPU]: 8 },
    topologyAssignment: { levels: [HOSTNAME], slices },
  };
  const status = {
    admission: { clusterQueue: RACKS, podSetAssignments: [assignment] },
    conditions: conditions(['QuotaReserved', 'Admitted', 'PodsReady'], 'Admitted').map((one) => ({
      ...one,
      message: '',
    })),
  };
  await client.patch(Workload, metadata, { status }, { subresource: 'status' });
}

/** Each Node is full with a Workload of its own, and an urgent one needs a third of them in one block. */
export const victims: Scenario = {
  operators: ['queue'],
  async run(arena, operator, scale) {
    const nodes = racksOf(2, scaled(50, scale), 20);
    await addNodes(arena.client, nodes);
    await inParallel(nodes, ({ name }) => admitOn(arena, name));
    await arena.enter(operator);
    await openRacks(arena.client);
    const milestones = await follow(arena);
    await arena.quiet();

    const startedAt = performance.now();
    await arena.client.create(
      Workload,
      workloadOf('urgent', wholeNodes(0.35 * nodes.length, { required: BLOCK }), 10),
    );
    return {
      figures: {
        'created to first eviction, ms': (await milestones.of('any', 'ended')) - startedAt,
      },
    };
  },
};

/** Large Workloads, one at a time, on a cluster that each leaves as it found it. */
export const placement: Scenario = {
  operators: ['queue'],
  async run(arena, operator, scale) {
    const nodes = racksOf(5, scaled(50, scale), 20);
    await addNodes(arena.client, nodes);
    await arena.enter(operator);
    await openRacks(arena.client);
    const milestones = await follow(arena);

    const times = [];
    for (const name of named('large', 8)) {
      await arena.quiet(1200);
      const startedAt = performance.now();
      const { metadata } = await arena.client.create(
        Workload,
        workloadOf(name, wholeNodes(nodes.length / 5, { preferred: RACK })),
      );
      times.push((await milestones.of(name, 'started')) - startedAt);
      await arena.client.delete(Workload, metadata);
    }
    const [first, ...later] = times;
    return {
      figures: {
        'created to admitted, p50, ms': percentile(later, 0.5),
        'the same for the first, ms': first,
      },
    };
  },
};
