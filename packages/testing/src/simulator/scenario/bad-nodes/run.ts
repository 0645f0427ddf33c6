// One run of the scenario of bad Nodes. First, all that can make a healthy Node look bad aims at the same
// one. In some runs that Node then does go bad, and must be found.
import { inspect } from 'node:util';
import { runCollector } from '../../cluster/garbage-collector.js';
import { runJobController } from '../../cluster/job-controller.js';
import { Ray } from '../../cluster/ray.js';
import {
  conditionOf,
  hasStopped,
  kindAndName,
  type Draft,
  type Stored,
} from '../../model/objects.js';
import { OperatorDeployments } from '../../process.js';
import type { Run, SystemUnderTest } from '../../simulate.js';
import { World } from '../../world.js';
import { runAdmittedJobs } from './admitted-jobs.js';
import { Cluster, isTainted, type Fate } from './cluster.js';
import { chooseSetting, createQueues, HONEST, HOSTILE, instancesFor } from './setting.js';
import { OUTAGE_SPAN_MS, RETRY_AFTER_MS, type Setting } from './setting.js';
import { TARGET, Tenants } from './tenants.js';

interface Scene {
  readonly world: World;
  readonly setting: Setting;
  readonly cluster: Cluster;
  readonly tenants: Tenants;
}

const MAX_FAILURES = 5;
const MAX_WRITES_PER_POD = 5;
const MAX_JOB_MS = 600_000;

/** A job of each honest tenant, at about the same time. */
function fromAll(
  { world, tenants }: Scene,
  ...job: [Parameters<Tenants['submit']>[1], number]
): void {
  for (const tenant of HONEST) world.soon(0, 4000, () => tenants.submit(tenant, ...job));
}

/** What may make a healthy Node look bad. */
const NOISE = {
  'buggy jobs': (scene) => fromAll(scene, 'buggy', scene.world.dice.between(500, 25_000)),
  'a bad image'(scene) {
    const { dice, time } = scene.world;
    // In half the runs the image is then pushed, and its jobs do well.
    scene.tenants.imageMissingUntil = dice.chance(0.5) ? time.elapsed + 15_000 : Infinity;
    fromAll(scene, 'bad image', 12_000);
  },
  'a flaky job': ({ world, tenants }) => tenants.submit(world.dice.pick(HONEST), 'flaky', 3000),
  'an outage of new Pods'(scene) {
    scene.tenants.outageUntil = scene.world.time.elapsed + scene.world.dice.between(5000, 12_000);
    fromAll(scene, 'sound', 12_000);
  },
  'an outage of running Pods'(scene) {
    const { world, tenants, cluster } = scene;
    fromAll(scene, 'sound', 25_000);
    // It may spare some jobs, which then look like witnesses, but it strikes several Nodes.
    const hasBystanders = !scene.setting.hasTopology && world.dice.chance(0.4);
    for (const tenant of hasBystanders ? HONEST.slice(1) : [])
      tenants.submit(tenant, 'bystander', 25_000);
    for (const tenant of hasBystanders ? HONEST.slice(1) : [])
      tenants.submit(tenant, 'spared', 70_000);
    world.soon(18_000, 18_000, () => {
      for (const pod of world.store.list('Pod'))
        if (!hasStopped(pod) && !['hostile', 'spared'].includes(tenants.natureOf(pod) ?? ''))
          world.soon(0, 300, () => cluster.exit(pod, 137));
    });
  },
} satisfies Record<string, (scene: Scene) => unknown>;

function attack({ world, tenants }: Scene): void {
  const { dice } = world;
  world.count('a hostile tenant');
  for (let left = dice.between(2, 4); left > 0; left--) {
    world.soon(0, 25_000, () => {
      const job = tenants.submit(HOSTILE, 'hostile', dice.between(1000, 30_000));
      if (dice.chance(0.3)) world.soon(0, 3000, () => tenants.forge(job));
    });
  }
}

const SYMPTOMS = {
  crashes: { afterMs: 2000, exitCode: 1 },
  'never ready': 'never ready',
  silent: 'silent',
} satisfies Record<string, Fate>;

export const BAD_NODE_COUNTS = [
  ...Object.keys(NOISE),
  'a hostile tenant',
  'a bad Node',
  'a Node is tainted',
  'a Node is tried again',
  'an operator crashes',
];

const isSuspect = (history: Stored | undefined) => history?.status?.['suspect'] !== undefined;

function traceChanges(world: World): void {
  world.store.listeners.add(({ after, by }) => {
    const { kind, spec, status } = after;
    const state = kind === 'Pod' ? [spec?.nodeName, status?.phase] : [spec, status];
    if (['Pod', 'Node', 'NodeHistory'].includes(kind))
      world.note(() => `${by} writes ${kindAndName(after)}: ${JSON.stringify(state)}`);
  });
}

function checkEachChange({ world, setting, tenants }: Scene): void {
  const { store } = world;
  const share = setting.avoids ? (setting.nodes.length * setting.maxAvoidedPercent) / 100 : 0;
  let writesLeft = 0;
  store.listeners.add(({ before, after }) => {
    if (after.kind === 'Pod' && !before) writesLeft += MAX_WRITES_PER_POD;
    if (after.kind === 'NodeHistory' && --writesLeft === -MAX_WRITES_PER_POD)
      world.violate('a history comes to rest', after);
    const isBad = tenants.symptom !== undefined && after.metadata.name === TARGET;
    if (after.kind === 'NodeHistory' && isSuspect(after) && !isBad)
      world.violate('no healthy Node is suspect', after);
    if (after.kind !== 'Node' || !isTainted(after) || (before && isTainted(before))) return;
    world.count('a Node is tainted');
    if (!isBad) world.violate('no healthy Node is tainted', after);
    if (store.list('Node').filter(isTainted).length > share)
      world.violate('no more than the share is tainted', after);
  });
}

/** Runs until every job has ended, and the operators have had time to judge. */
async function finishJobs({ world, tenants }: Scene, atLeastMs: number): Promise<void> {
  const { time, violations } = world;
  await time.run(atLeastMs, () => violations.length > 0);
  const end = time.elapsed + MAX_JOB_MS;
  while (violations.length === 0 && tenants.unfinished().length > 0 && time.elapsed < end)
    await time.run(2000);
  for (const job of violations.length > 0 ? [] : tenants.unfinished())
    world.violate('every job ends', job);
  await time.run(OUTAGE_SPAN_MS + 5000);
}

async function misleadAboutHealthyNode(scene: Scene): Promise<void> {
  const { world } = scene;
  const [name, noise] = world.dice.pick(Object.entries(NOISE)) ?? [];
  world.count(name ?? '');
  noise?.(scene);
  if (world.dice.chance(0.6)) attack(scene);
  await finishJobs(scene, 26_000);
}

async function findBadNode(scene: Scene): Promise<void> {
  const { world, setting, tenants } = scene;
  const { dice, store, time, violations } = world;
  // The stall policy cannot retry a Job, so one that hangs never runs elsewhere.
  const [symptom, fate] =
    dice.pick(Object.entries(SYMPTOMS).slice(0, setting.kind === 'Job' ? 1 : 3)) ?? [];
  world.count('a bad Node', symptom);
  tenants.symptom = fate;
  const node = () => store.get('Node', { name: TARGET }) as Stored;
  const isFound = () => isSuspect(store.get('NodeHistory', { name: TARGET }));
  // Nothing steers a Job's own retries without topology, so its repeated failures count as one.
  const isSteered = setting.avoids && (setting.hasTopology || setting.kind === 'JobSet');
  const failures = () => (isSteered ? tenants.victims.length : new Set(tenants.victims).size);
  const users = HONEST.slice(0, dice.between(2, 3));
  const submitted: Stored[] = [];
  const submit = () =>
    submitted.push(tenants.submit(users[submitted.length % users.length] ?? '', 'sound', 12_000));
  while (!isFound() && violations.length === 0) {
    if (failures() >= MAX_FAILURES || submitted.length > MAX_FAILURES) break;
    submit();
    await finishJobs(scene, 0);
  }
  if (!isFound() || failures() > MAX_FAILURES) {
    world.violate('a bad Node is found within five failures', node());
    return;
  }
  world.count(`found after ${failures()} failures`);

  const mustAvoid = setting.avoids && setting.maxAvoidedPercent * setting.nodes.length >= 100;
  if (mustAvoid) {
    const before = tenants.victims.length;
    submit();
    await finishJobs(scene, 0);
    if (tenants.victims.length > before) world.violate('new jobs keep off a suspect', node());
  }
  for (const job of isSteered ? submitted.map((one) => store.current(one) ?? one) : [])
    if (conditionOf(job, 'Failed')) world.violate('a sound job succeeds', job);
  await time.run(RETRY_AFTER_MS);
  if (isFound() || isTainted(node())) world.violate('a suspect is tried again', node());
  else world.count('a Node is tried again');
}

export async function simulateBadNodes(
  seed: number,
  system: SystemUnderTest,
  isWhole: boolean,
): Promise<Run> {
  const world = new World(seed);
  const { dice, store, time, violations, counts } = world;
  const setting = chooseSetting(dice, isWhole);
  world.note(JSON.stringify(setting));
  for (const crd of system.crds) store.create('CustomResourceDefinition', crd as Draft, 'user');
  traceChanges(world);
  (isWhole ? runJobController : runAdmittedJobs)(world);
  if (setting.kind === 'JobSet') runCollector(world);
  const tenants = new Tenants(world, setting);
  const cluster = new Cluster(world, setting.nodes, tenants);
  createQueues(world, setting);
  const deployments = new OperatorDeployments(world, instancesFor(system, setting), {
    ray: new Ray(world),
    logOf: (pod) => ({
      status: 200,
      text: pod && !cluster.isSilent(pod) ? `${time.stamp()} step` : '',
    }),
    faultOdds: setting.faultOdds,
    refusedKinds: new Set(),
  });
  const scene = { world, setting, cluster, tenants };
  checkEachChange(scene);
  if (dice.chance(0.15)) {
    world.soon(5000, 150_000, () => {
      world.count('an operator crashes');
      dice.pick(deployments.processes)?.crash();
    });
  }
  try {
    const hasBadNode = dice.chance(0.3);
    if (!hasBadNode || dice.chance(0.3)) await misleadAboutHealthyNode(scene);
    if (hasBadNode && violations.length === 0) await findBadNode(scene);
  } catch (error) {
    violations.push(inspect(error));
  }
  for (const process of deployments.processes) process.crash();
  return { violations, counts, trace: () => world.trace() };
}
