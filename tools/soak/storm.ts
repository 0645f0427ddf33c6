// The four operators, as processes, under a flow of jobs and every real fault at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { crds } from '@headway-k8s/api';
import { Dice } from '@headway-k8s/testing/internal';
import { World } from '../../e2e/harness/world.js';
import { addStandingJobs, settle } from './aftermath.js';
import { CLUSTER_FAULTS, JOB_FAULTS } from './cluster.faults.js';
import { Fleet, OPERATORS, proxyFor } from './fleet.js';
import { Flow, QUOTA } from './flow.js';
import type { HeapSample } from './heap.js';
import { Ledger } from './ledger.js';
import { CONNECTION_FAULTS, NETWORK_FAULTS } from './network.faults.js';
import { observe } from './observer.js';
import { PROCESS_FAULTS } from './process.faults.js';
import type { Fault, Scene } from './scene.js';

export interface StormOptions {
  /** It chooses the jobs, and each fault's order, target and size. The timing is the machine's. */
  readonly seed: number;
  /** With 0, it lasts until each fault has struck once. */
  readonly minutes: number;
  /** Keeps the logs. */
  readonly stateDirectory?: string;
  readonly onEvent?: (line: string) => void;
}

/** Lanes run side by side, each with one fault at a time, and in a long storm a pause after it. */
const LANES = [
  // These stop after the first third, so that the heaps have time to show a leak.
  { faults: PROCESS_FAULTS, pauseSeconds: 8, share: 1 / 3 },
  { faults: NETWORK_FAULTS, pauseSeconds: 3, share: 1 },
  { faults: CONNECTION_FAULTS, pauseSeconds: 90, share: 1 },
  { faults: CLUSTER_FAULTS, pauseSeconds: 40, share: 1 },
  { faults: JOB_FAULTS, pauseSeconds: 8, share: 1 },
];
/** Operators cache Warning Events, which would pile up for the usual hour. */
const STEADY = { 'kube-apiserver': ['--event-ttl=3m'] };
const MAX_TRIES = 6;
const HEAP_SAMPLES = 80;

const shuffled = <T>(items: T[], dice: Dice) =>
  items
    .map((item) => ({ item, rank: dice.next() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);

class Storm {
  readonly violations = new Set<string>();
  readonly faults = Object.fromEntries(
    LANES.flatMap(({ faults }) => Object.keys(faults)).map((name) => [name, 0]),
  );
  readonly heaps: HeapSample[] = [];
  private startedAt = performance.now();

  constructor(private readonly options: StormOptions) {}

  readonly complain = (violation: string) => {
    if (!this.violations.has(violation)) this.note(`VIOLATION: ${violation}`);
    this.violations.add(violation);
  };

  async rage(scene: Scene) {
    this.startedAt = performance.now();
    const calm = new AbortController();
    const alongside = [scene.flow.run(calm.signal), this.weighHeaps(scene, calm.signal)];
    await Promise.all(
      LANES.map((lane) => {
        const dice = new Dice(scene.dice.between(0, 2 ** 31));
        return this.runLane(lane, { ...scene, dice });
      }),
    );
    calm.abort();
    await Promise.all(alongside);
    for (const [name, count] of Object.entries(this.faults))
      if (count === 0) this.complain(`never injected: ${name}`);
    this.note('the faults have stopped');
  }

  private get minute() {
    return (performance.now() - this.startedAt) / 60_000;
  }

  private note(line: string) {
    this.options.onEvent?.(`${new Date().toISOString().slice(11, 23)} ${line}`);
  }

  private async runLane({ faults, pauseSeconds, share }: (typeof LANES)[number], scene: Scene) {
    const minutesLeft = () => Math.max(0, this.options.minutes * share - this.minute);
    for (let round = 0; round === 0 || minutesLeft() > 0; round++) {
      for (const [name, fault] of shuffled(Object.entries(faults), scene.dice)) {
        if (round > 0 && minutesLeft() === 0) return;
        await this.strike(name, fault, scene);
        await sleep(Math.min(2000 * pauseSeconds * scene.dice.next(), minutesLeft() * 60_000));
      }
    }
  }

  private async strike(name: string, fault: Fault, scene: Scene) {
    try {
      for (let tries = 0; tries < MAX_TRIES; tries++) {
        const target = await fault(scene);
        if (!target) continue;
        this.faults[name]++;
        return this.note(`${name}: ${target}`);
      }
    } catch (error) {
      this.complain(`${name}: ${error.message}`);
    }
  }

  private async weighHeaps({ fleet, isLong }: Scene, signal: AbortSignal) {
    const { minutes } = this.options;
    while (isLong && !signal.aborted) {
      await sleep((minutes * 60_000) / HEAP_SAMPLES, undefined, { signal }).catch(() => undefined);
      for (const replica of fleet.replicas) {
        const state = await replica.scrape();
        if (!state || this.minute < minutes / 3) continue;
        const bytes = await replica.heap().catch(() => undefined);
        if (!bytes) continue;
        const { name, life, operator } = replica;
        const sample = { operator, minute: this.minute, mebibytes: bytes / 2 ** 20 };
        this.heaps.push({ process: `${name}, life ${life}`, ...state, ...sample });
      }
    }
  }
}

function countJobs({ entries, evicted }: Ledger) {
  const made = [...entries.values()].filter(({ seenAt }) => seenAt);
  const ended = (how?: string) => made.filter(({ end }) => end === how).length;
  return {
    made: made.length,
    queued: made.filter(({ order }) => order.queue).length,
    succeeded: ended('succeeded'),
    failed: ended('failed'),
    deletedBeforeTheirEnd: ended(undefined),
    evicted: evicted.size,
    undisturbed: made.filter(({ end, isDisturbed }) => end && !isDisturbed).length,
    submittedOverHttp: made.filter(({ submissions }) => submissions.length > 0).length,
    turnedAway: entries.size - made.length,
  };
}

export async function runStorm(options: StormOptions) {
  const { seed, minutes, stateDirectory } = options;
  const storm = new Storm(options);
  const { complain } = storm;
  const world = new World();
  const endings = [() => world.stop()];
  try {
    await world.start({ crds: crds([...OPERATORS]), nodes: 3, stateDirectory, flags: STEADY });
    const { cluster, client } = world;
    const proxy = await proxyFor(cluster);
    const ledger = new Ledger(QUOTA, complain);
    const observer = await observe(client, ledger);
    const fleet = new Fleet(cluster, proxy, complain);
    endings.unshift(() => fleet.stop(), observer.stop, proxy.close);

    const isLong = minutes > 0;
    await fleet.start({ ray: ['--enable-webhooks', `--dashboard-url=${observer.dashboardUrl}`] });
    const flow = new Flow(client, ledger, new Dice(-seed), complain);
    const scene = { cluster, proxy, fleet, flow, ledger, observer, isLong, dice: new Dice(seed) };
    await flow.open();
    await addStandingJobs(scene);

    await storm.rage(scene);
    (await settle(scene)).forEach(complain);
    ledger.close();
    await fleet.stop();
    const missed = fleet.missedWakeups();
    if (missed.count > 0) complain(`${missed.count} missed wake-ups\n${missed.logged.join('\n')}`);
    return {
      violations: [...storm.violations],
      faults: storm.faults,
      heaps: storm.heaps,
      jobs: countJobs(ledger),
      ...ledger.figures,
      missedWakeups: missed.count,
      lives: fleet.replicas.reduce((sum, { life }) => sum + life, 0),
    };
  } finally {
    for (const end of endings) await end();
  }
}
