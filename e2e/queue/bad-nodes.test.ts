// Bad Nodes on the virtual clock. jobs.test.ts has the proof on a real API server.
import { afterEach, expect, test } from '@jest/globals';
import { crds, NodeHistory } from '@headway-k8s/api';
import { Job, Node } from '@headway-k8s/core';
import { FRAMEWORKS } from '../harness/frameworks.js';
import { consistently, eventually } from '../harness/index.js';
import { job, pod } from '../harness/manifests.js';
import { VirtualWorld } from '../harness/virtual/world.js';
import { asking, failureOf } from '../stalls/stalls.fixture.js';
import { Pool, restarting } from './bad-nodes.fixture.js';

const world = new VirtualWorld();
afterEach(() => world.stop());

const MOVING = ['--avoid-failed-nodes=30s'];
const AVOIDING = ['--avoid-suspect-nodes', '--max-avoided-nodes=25%'];
const CRASH = { runFor: '0s', exitCode: 1 };
const PLAIN = { hasTopology: false, cpu: '100' };

async function poolOf(size, args = {}, options = {}, operators = ['queue', 'jobset']) {
  await world.start({ operators, args, crds: crds(), nodes: [] });
  return Pool.create(world, size, options);
}

const report = (name, type) =>
  world.client.patch(
    Node,
    { name },
    {
      status: {
        conditions: [
          { type: 'Ready', status: 'True' },
          { type, status: 'True', message: 'task blocked for 300 s' },
        ],
      },
    },
  );

/** Has a job fail on a Node for which a monitor reports a problem. */
async function failWithProblem(pool, node) {
  const [team] = pool.teams;
  await report(node, 'KernelDeadlock');
  const spec = { nodeSelector: { 'kubernetes.io/hostname': node } };
  await team.submit(job(`on-${node}`, { spec, script: CRASH }));
  return pool.history(node, ({ status }) => expect(status.suspect).toBeDefined() ?? status);
}

test.each([
  ...FRAMEWORKS.filter(({ kind }) =>
    ['Job', 'JobSet', 'PyTorchJob', 'RayJob', 'RayCluster'].includes(kind),
  ),
  { kind: 'Pod', make: pod },
])("the failure of a $kind goes into its Node's history", async ({ kind, make }) => {
  const pool = await poolOf(1, {}, PLAIN, ['queue', 'jobset', 'training', 'ray']);
  const [team] = pool.teams;
  await team.submit(
    make('train', { job: kind === 'RayJob' ? { submissionMode: 'HTTPMode' } : {} }),
  );
  await eventually(async () =>
    expect(await team.livePods()).toContainEqual(
      expect.objectContaining({ status: expect.objectContaining({ phase: 'Running' }) }),
    ),
  );
  await team.scriptPods({ runFor: '0s', exitCode: 3 });
  const failure = { job: { kind, name: 'train' }, tenant: team.namespace, exitCode: 3 };
  await pool.history(pool.nodes[0], { spec: { failures: [failure] } });
});

test('a job that succeeds, and one that is killed for its own memory, leave no history', async () => {
  const pool = await poolOf(1, {}, PLAIN);
  const [team] = pool.teams;
  const good = await team.submit(restarting('good', { script: { runFor: '5s' } }));
  const greedy = await team.submit(restarting('greedy', { script: { oomAfter: '2s' } }));
  await team.workloadOf(good, { Finished: 'True/Succeeded' });
  await eventually(async () => expect(failureOf(await team.read(greedy))).toBeDefined(), 300_000);
  expect((await world.client.list(NodeHistory)).items).toEqual([]);
});

test('by default a suspect is only reported, and its history goes with its last failure', async () => {
  const queue = ['--suspect-retry-after=1m', '--suspect-window=3m'];
  const pool = await poolOf(2, { jobset: MOVING, queue });
  const [bad, good] = pool.nodes;
  for (const team of pool.teams) await pool.failOn(team, 'train', bad, good);
  const message = '3 jobs of 3 tenants failed first on it, and did well elsewhere.';
  await pool.history(bad, { status: { suspect: { message } } });
  await consistently(() => pool.isTainted(bad, false));
  await pool.history(bad, ({ status }) => expect(status.suspect).toBeUndefined());
  await eventually(
    async () => expect(await world.client.get(NodeHistory, { name: bad })).toBeUndefined(),
    200_000,
  );
});

test('a job that does well on a Node dismisses the failures before it', async () => {
  const pool = await poolOf(2, { jobset: MOVING });
  const [bad, good] = pool.nodes;
  const [first, second, third] = pool.teams;
  await pool.failOn(first, 'train', bad, good);
  await pool.failOn(second, 'train', bad, good);
  const well = await first.submit(restarting('well', { script: { runFor: '30s' } }));
  await first.workloadOf(well, { Finished: 'True/Succeeded' });
  await pool.failOn(third, 'train', bad, good);
  const { spec, status } = await pool.history(bad, {
    spec: { failures: [{}, {}, { witnesses: [] }] },
  });
  expect(spec.failures.map(({ dismissed }) => dismissed)).toEqual([
    'NodeDidWell',
    'NodeDidWell',
    undefined,
  ]);
  expect(status?.suspect).toBeUndefined();
});

test('jobs that fail together on one Node all count, if others ran on elsewhere', async () => {
  const pool = await poolOf(3, { jobset: MOVING, queue: ['--suspect-good-run=10s'] }, { cpu: '3' });
  const [bad, busy] = pool.nodes;
  const victims = [];
  for (const team of pool.teams)
    await pool.runsOn(
      team,
      (victims[victims.length] = await team.submit(restarting('train'))),
      bad,
    );
  for (const team of pool.teams.slice(0, 2))
    await pool.runsOn(team, await team.submit(restarting('other')), busy);
  await consistently(() => pool.isTainted(bad, false), 15_000);
  await Promise.all(pool.teams.map((team, index) => team.script(victims[index], CRASH)));
  await pool.history(bad, ({ status }) => expect(status.suspect).toBeDefined());
});

test("a monitor's condition and one failure make a suspect, unless most Nodes have that condition", async () => {
  const pool = await poolOf(4, {}, PLAIN);
  const [bad, ...others] = pool.nodes;
  expect(await failWithProblem(pool, bad)).toMatchObject({
    suspect: { message: 'A monitor reports KernelDeadlock, and 1 job failed first on it.' },
  });
  for (const node of others) await report(node, 'KernelDeadlock');
  const spec = { nodeSelector: { 'kubernetes.io/hostname': others[0] } };
  await pool.teams[1].submit(job('next', { spec, script: CRASH }));
  await pool.history(others[0], {});
  await consistently(() =>
    pool.history(others[0], ({ status }) => expect(status?.suspect).toBeUndefined()),
  );
});

test('a suspect beyond the share is avoided only once another is deleted, which lifts its taint', async () => {
  const pool = await poolOf(4, { queue: AVOIDING }, PLAIN);
  const [first, second] = pool.nodes;
  await failWithProblem(pool, first);
  await pool.isTainted(first);
  await failWithProblem(pool, second);
  await consistently(() => pool.isTainted(second, false));
  await pool.teams[0].remove({
    kind: Job.kind,
    metadata: { name: `on-${first}`, namespace: pool.teams[0].namespace },
  });
  await world.client.delete(NodeHistory, { name: first });
  await pool.isTainted(first, false);
  await pool.isTainted(second);
});

test('a taint that is left when avoidance is turned off is reported', async () => {
  const pool = await poolOf(4, { queue: AVOIDING }, PLAIN);
  const [name] = pool.nodes;
  await failWithProblem(pool, name);
  await pool.isTainted(name);
  await world.operator('queue').restart(['--avoid-suspect-nodes=false']);
  await world.untilWaiting(NodeHistory, { name }, 'queue', 'NodeStillTainted');
});

test('without topology, a restart prefers another Node, then requires one, and at last takes any', async () => {
  const pool = await poolOf(1, { jobset: MOVING }, PLAIN);
  const [team] = pool.teams;
  const [only] = pool.nodes;
  const created = await team.submit(restarting('train'));
  const others = { matchFields: [{ key: 'metadata.name', operator: 'NotIn', values: [only] }] };
  const attempt = (number) =>
    team.podOf(
      created,
      ({ metadata }) => metadata.labels['jobset.sigs.k8s.io/restart-attempt'] === String(number),
    );
  async function crash(number) {
    await attempt(number);
    await pool.runsOn(team, created, only);
    await team.script(created, { runFor: '2s', exitCode: 1 });
    return (await attempt(number + 1)).spec.affinity.nodeAffinity;
  }
  expect(await crash(0)).toEqual({
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference: others }],
  });
  expect(await crash(1)).toMatchObject({
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [others] },
  });
  expect((await attempt(3)).spec.affinity).toBeUndefined();
  await pool.runsOn(team, created, only);
  expect((await team.read(created)).status).toMatchObject({
    restarts: 3,
    restartsCountTowardsMax: 2,
  });
});

test('a job whose ranks all fall silent is moved off all their Nodes, which share the failure', async () => {
  const pool = await poolOf(4, { jobset: MOVING });
  const [team] = pool.teams;
  const [a, b, c, d] = pool.nodes;
  const annotations = asking({ 'progress-timeout': '20s', 'stall-action': 'Retry' });
  const created = await team.submit(restarting('train', { pods: 2, annotations }));
  await pool.history(a, { spec: { failures: [{ reason: 'NoProgress', alsoOn: [b] }] } });
  await pool.history(b, { spec: { failures: [{ reason: 'NoProgress', alsoOn: [a] }] } });
  await eventually(async () =>
    expect((await team.podsOf(created)).map(({ spec }) => spec.nodeName).sort()).toEqual([c, d]),
  );
});
