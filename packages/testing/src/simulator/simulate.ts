// One run: a period of random jobs, edits and faults, after which everything must settle.
import { inspect } from 'node:util';
import type { Operator } from '@headway-k8s/core';
import { OUTCOMES, recordChanges } from './checks/counters.js';
import { checkInvariants } from './checks/invariants.js';
import { checkQuotaIsFree, checkRunningPods, MAX_EXCESS_MS } from './checks/running-pods.js';
import { checkServiceSettled, checkServing, SERVICE_SWITCHED } from './checks/ray-service.js';
import { checkSettled } from './checks/settled.js';
import { checkStallActions } from './checks/stall-actions.js';
import { runCollector } from './cluster/garbage-collector.js';
import { runJobController } from './cluster/job-controller.js';
import { Kubelet } from './cluster/kubelet.js';
import { Nodes } from './cluster/nodes.js';
import { Ray } from './cluster/ray.js';
import { scriptOf } from './cluster/script.js';
import { runSidecarInjector } from './cluster/sidecar-injector.js';
import { MAX_FAULT_MS, TIMED_FAULTS, type FaultTargets } from './faults.js';
import { valueAt, type Draft, type Stored } from './model/objects.js';
import { REQUEST_FAULTS } from './network.js';
import { instanceFor, OperatorDeployments } from './process.js';
import { CHECK_ANSWERS } from './scenario/admission-check.js';
import { KINDS_OF, TRAINING_RUNTIMES } from './scenario/jobs.js';
import { createQueues } from './scenario/queues.js';
import { Tenant, TRICKS } from './scenario/tenant.js';
import { runRayService, SERVICE_EDITS } from './scenario/ray-service.js';
import { EDITS, User } from './scenario/user.js';
import { settingsFor } from './settings.js';
import { NAMESPACE, World } from './world.js';
import { submitPods } from './scenario/pod-groups.js';
import { checkLiftedGates } from './checks/gates.js';
import { checkPlacements } from './checks/placement.js';

export interface SystemUnderTest {
  readonly operators: Readonly<Record<keyof typeof KINDS_OF, Operator>>;
  /** The operators' CRDs, and that of Volcano's PodGroup. */
  readonly crds: readonly object[];
}

export interface Run {
  /** Empty if every check passed. */
  readonly violations: readonly string[];
  readonly counts: Readonly<Record<string, number>>;
  readonly trace: () => string[];
}

/** The names of all the counters of a run. */
export const COUNTED = [
  ...REQUEST_FAULTS,
  ...Object.keys(TIMED_FAULTS),
  ...Object.keys(EDITS),
  ...Object.keys(TRICKS),
  ...CHECK_ANSWERS,
  ...OUTCOMES,
  ...Object.keys(SERVICE_EDITS),
  SERVICE_SWITCHED,
];

const FAULT_PERIOD_MS = 80_000;
/**
 * A run has settled after this long without a change. It exceeds every backoff, TTL and timeout.
 */
const QUIET_MS = 100_000;
const MAX_SETTLE_MS = 3_600_000;
const FAULTS_END_MS = FAULT_PERIOD_MS + MAX_FAULT_MS;
/** A tenant goes on for a while after the faults, and then waits for what comes of it. */
const TENANT_PERIOD_MS = FAULTS_END_MS + 30_000;
const TENANT_LEAVES_MS = TENANT_PERIOD_MS + MAX_EXCESS_MS + 10_000;

function setUp(world: World, { operators, crds }: SystemUnderTest) {
  const { store, dice, time } = world;
  for (const crd of crds) store.create('CustomResourceDefinition', crd as Draft, 'user');
  const annotations = { 'headway.dev/stall-timeout': '80s' };
  store.create('Namespace', { metadata: { name: NAMESPACE, annotations } }, 'user');
  recordChanges(world);
  runCollector(world);
  runJobController(world);
  runSidecarInjector(world);
  const ray = new Ray(world);
  const kubelet = new Kubelet(world, ray);
  const nodes = new Nodes(world, kubelet);
  world.hasTenant = dice.chance(0.3);
  world.hasRacks = !world.hasTenant && dice.chance(0.45);
  createQueues(world);
  for (const runtime of TRAINING_RUNTIMES) store.create('ClusterTrainingRuntime', runtime, 'user');
  const tenant = new Tenant(world, kubelet);
  checkRunningPods(world, () => Math.max(FAULTS_END_MS, tenant.actedAt));

  // A random subset of operators makes runs shorter, and makes their jobs compete more often.
  const names = [
    'queue',
    ...(['jobset', 'training', 'ray'] as const).filter(() => dice.chance(0.5)),
  ] as const;
  const served = names.map((name) => instanceFor(operators[name], settingsFor(name, dice)));
  const instances = served.map((instance) => ({ ...instance, admission: [], conversions: [] }));
  const refusedKinds = new Set<string>();
  const logOf = (pod: Stored | undefined) => {
    if (!pod || !kubelet.isReachable(pod)) return { status: 500, text: 'no answer from its Node' };
    const isSilent = scriptOf(world.rootOf(pod)).flaw === 'hangs';
    return { status: 200, text: isSilent ? '' : `${time.stamp()} step` };
  };
  const faultOdds = dice.pick([0, 0.001, 0.004, 0.012]);
  const deployments = new OperatorDeployments(world, instances, {
    ray,
    logOf,
    faultOdds,
    refusedKinds,
  });
  checkInvariants(world, new Set(names));
  checkStallActions(world);
  checkLiftedGates(world);
  checkPlacements(world);
  checkServing(world, ray);
  const targets: FaultTargets = { world, deployments, kubelet, nodes, ray, refusedKinds };
  return { targets, user: new User(world, served), tenant, names };
}

function scheduleJobsAndFaults({ targets, user, tenant, names }: ReturnType<typeof setUp>): void {
  const { world } = targets;
  const { dice } = world;
  const repeat = (times: number, untilMs: number, step: (index: number) => void) => {
    for (let index = 0; index < times; index++) world.soon(0, untilMs, () => step(index));
  };
  const [, ...frameworks] = names;
  // The checks of a service assume that nobody else edits its clusters.
  if (frameworks.includes('ray') && !world.hasTenant && dice.chance(0.4))
    runRayService(world, FAULT_PERIOD_MS);
  repeat(dice.between(3, 6), FAULT_PERIOD_MS / 2, (index) => {
    const kind = dice.pick(KINDS_OF[dice.pick([...names, ...frameworks])]);
    const canRun = kind !== 'TrainJob' || frameworks.includes('jobset');
    user.submit(canRun ? kind : 'PyTorchJob', `job-${index}`);
  });
  repeat(dice.between(0, 8), FAULT_PERIOD_MS, () => user.edit());
  repeat(dice.between(0, 5), FAULT_PERIOD_MS, () => user.resize());
  if (!world.hasTenant)
    repeat(dice.between(0, 2), FAULT_PERIOD_MS / 2, (index) =>
      submitPods(user, `pods-${index}`, dice.between(1, 3)),
    );
  if (world.hasTenant) {
    repeat(dice.between(3, 14), TENANT_PERIOD_MS, () => tenant.act());
    world.soon(TENANT_LEAVES_MS, TENANT_LEAVES_MS, () => tenant.leave());
  }
  const faults = Object.keys(TIMED_FAULTS);
  repeat(dice.between(0, 10), FAULT_PERIOD_MS, () => {
    const name = (dice.chance(0.25) ? undefined : dice.pick(faults)) ?? 'watch lag';
    const affected = TIMED_FAULTS[name]?.(targets);
    if (affected !== undefined) world.count(name, affected);
  });
}

async function runScenario(scenario: ReturnType<typeof setUp>): Promise<void> {
  const { world, deployments } = scenario.targets;
  const { time, store, violations } = world;
  let last: { readonly at: number; readonly object: Stored } | undefined;
  store.listeners.add(({ after: object }) => {
    if (object.kind !== 'Lease' && object.kind !== 'Event') last = { at: time.elapsed, object };
  });
  const hasFailed = () => violations.length > 0;

  scheduleJobsAndFaults(scenario);
  await time.run(FAULT_PERIOD_MS, hasFailed);
  world.isStormy = false;
  world.note('the faults stop');
  const faultsEndAt = world.hasTenant ? TENANT_LEAVES_MS : time.elapsed + MAX_FAULT_MS;
  const isQuiet = () => time.elapsed > Math.max(last?.at ?? 0, faultsEndAt) + QUIET_MS;
  await time.run(MAX_SETTLE_MS, () => hasFailed() || isQuiet());
  if (last && !hasFailed() && !isQuiet())
    world.violate('everything comes to rest', last.object, 'still changes');
  if (!hasFailed()) checkServiceSettled(world, scenario.targets.ray);
  if (!hasFailed()) checkSettled(world);
  if (!hasFailed() && world.hasTenant) checkQuotaIsFree(world);

  if (!hasFailed()) {
    world.note('every operator is restarted');
    const settled = last;
    const holderOf = (lease: Stored) => valueAt(lease.spec, ['holderIdentity']);
    const former = store.list('Lease').map(holderOf);
    for (const process of deployments.processes) process.stop();
    await time.run(20_000, hasFailed);
    if (last && last !== settled) world.violate('deciding again yields no write', last.object);
    for (const lease of store.list('Lease'))
      if (!holderOf(lease) || former.includes(holderOf(lease)))
        world.violate('a restarted operator leads', lease);
  }
}

export async function simulate(seed: number, system: SystemUnderTest): Promise<Run> {
  const world = new World(seed);
  const { violations, counts } = world;
  const scenario = setUp(world, system);
  await runScenario(scenario).catch((error: unknown) => violations.push(inspect(error)));
  for (const process of scenario.targets.deployments.processes) process.crash();
  return { violations, counts, trace: () => world.trace() };
}
