// Gives Kueue and Headway the same Nodes and the same random Workloads, and compares their assignments.
import { afterAll, expect, test } from '@jest/globals';
import { crds, Workload } from '@headway-k8s/api';
import { eventually } from '@headway-k8s/testing';
import fc from 'fast-check';
import { LEVELS, openRacks, racksOf, workloadOf } from '../../tools/bench/jobs/racks.js';
import { World } from '../harness/world.js';
import { Peer, peerCrds } from '../peers/index.js';

const SEED = 20_300_101;
const CASES = 400;
const ours = new World();
const theirs = new World();
const WITHOUT_NODE_CONTROLLER = {
  nodes: 0,
  flags: { 'kube-controller-manager': ['--controllers=*,-node-lifecycle-controller'] },
};

afterAll(() => Promise.all([ours.stop(), theirs.stop()]));

const upTo = (min, max) => fc.integer({ min, max });
const sizes = fc.sample(upTo(0, 8), { seed: SEED, numRuns: 36 });
const NODES = racksOf(3, 3, 4).map((node, index) => ({ ...node, gpus: sizes[index] }));

const cases = fc
  .record({
    slices: upTo(1, 8),
    size: fc.constantFrom(1, 1, 2, 4),
    gpus: upTo(1, 3),
    mode: fc.constantFrom('required', 'preferred', 'unconstrained'),
    level: upTo(0, 2),
    sliceLevel: upTo(0, 2),
    hasLeader: fc.boolean(),
  })
  .map(({ slices, size, gpus, mode, level, sliceLevel, hasLeader }) => {
    const isGroup = hasLeader && size === 1 && mode !== 'unconstrained';
    const topologyRequest = {
      [mode]: mode === 'unconstrained' || LEVELS[level],
      ...(size > 1 && {
        podSetSliceRequiredTopology: LEVELS[Math.max(level, sliceLevel)],
        podSetSliceSize: size,
      }),
      ...(isGroup && { podSetGroupName: 'all' }),
    };
    const workers = { name: 'workers', count: slices * size, gpus, topologyRequest };
    return isGroup ? [{ ...workers, name: 'leader', count: 1 }, workers] : [workers];
  });

/** Each pod set's Pods by Node. Undefined if the Workload does not fit. */
async function assignmentOf({ client }, name, podSets) {
  const { metadata } = await client.create(Workload, workloadOf(name, podSets));
  const { admission } = await eventually(async () => {
    const { status } = await client.get({ ...Workload, version: 'v1beta1' }, metadata);
    if (!status?.conditions) throw new Error(`${name} is undecided`);
    return status;
  });
  await client.delete(Workload, metadata);
  await eventually(async () => expect(await client.get(Workload, metadata)).toBeUndefined());
  return admission?.podSetAssignments.map(({ topologyAssignment: { domains } }) =>
    Object.fromEntries(domains.map(({ values, count }) => [values.at(-1), count])),
  );
}

/** How many blocks, racks and Nodes an assignment spans, as one number that ranks them in that order. */
function spreadOf(assignment) {
  if (!assignment) return Infinity;
  const nodes = NODES.filter(({ name }) => assignment.some((places) => places[name]));
  return LEVELS.reduce(
    (spread, level) => 100 * spread + new Set(nodes.map(({ labels }) => labels[level])).size,
    0,
  );
}

test("an assignment is Kueue's, or spans no more domains", async () => {
  await Promise.all([
    ours.start({ ...WITHOUT_NODE_CONTROLLER, operators: ['queue'], crds: crds(['queue']) }),
    theirs.start({ ...WITHOUT_NODE_CONTROLLER, crds: await peerCrds('queue') }),
  ]);
  await (await Peer.install(theirs, 'queue')).start();
  await Promise.all([ours, theirs].map(({ client }) => openRacks(client, NODES)));

  const different = [];
  let placed = 0;
  for (const [index, podSets] of fc.sample(cases, { seed: SEED, numRuns: CASES }).entries()) {
    const [own, kueues] = await Promise.all(
      [ours, theirs].map((world) => assignmentOf(world, `case-${index}`, podSets)),
    );
    placed += Number(!!kueues);
    if (JSON.stringify(own) !== JSON.stringify(kueues)) different.push({ podSets, own, kueues });
  }
  console.log(
    `Kueue placed ${placed} of ${CASES}, and ${different.length} differ:\n${different.map((one) => JSON.stringify(one)).join('\n')}`,
  );
  expect(placed).toBeGreaterThan(CASES / 2);
  expect(different.filter(({ own, kueues }) => spreadOf(own) > spreadOf(kueues))).toEqual([]);
}, 900_000);
