// What one job costs the API server. A change that adds a request has to change a number here.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { Pod } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import { Arena } from '../../tools/bench/arena/arena.js';
import { tally } from '../../tools/bench/arena/audit-log.js';
import { SIDES } from '../../tools/bench/arena/sides.js';
import { runPod } from '../../tools/bench/jobs/below.js';
import { PROGRAMS, playOf } from '../../tools/bench/jobs/index.js';

/** When each change is seen alone. Changes that come together share a write. */
const COSTS = {
  queue: {
    'create workloads': 1,
    'patch workloads/status': 2,
    'patch workloads': 1,
    'patch jobs': 1,
    'create events': 1,
  },
  jobset: {
    'create services': 1,
    'create jobs': 2,
    'patch jobsets': 1,
    'patch jobsets/status': 3,
    'create events': 1,
  },
  training: {
    'create pods': 4,
    'create services': 4,
    'patch pytorchjobs': 4,
    'patch pytorchjobs/status': 5,
    'create events': 2,
  },
  ray: {
    'patch rayjobs': 1,
    'patch rayjobs/status': 7,
    'create rayclusters': 1,
    'patch rayclusters/status': 3,
    'create pods': 2,
    'create services': 2,
    'create jobs': 1,
    'create events': 5,
  },
};

/** Longer than the pause between two writes of counters. */
const QUIET_MS = 1300;
/** A queue's counts are written once a second, whatever the number of jobs. */
const isQueueCount = ({ resource }) => resource.endsWith('queues/status');

const arena = new Arena({ side: SIDES.headway, operators: PROGRAMS });
const log = [];

beforeAll(async () => {
  await arena.open();
  // Else the pauses between the steps would show as waits.
  await Promise.all(PROGRAMS.map((operator) => arena.enter(operator, ['--wait-report-delay=1h'])));
});
afterAll(() => arena.close());

/** Gives a function that waits until the operator is quiet, and then tallies its requests from now. */
async function counting(operator, namespace) {
  const all = async () => {
    log.push(...(await arena.audit.take()));
    return log
      .filter((one) => one.user.includes(operator) && (one.namespace ?? namespace) === namespace)
      .filter((one) => !isQueueCount(one));
  };
  const before = (await all()).length;
  return async () => {
    for (let seen = await all(); ;) {
      await sleep(QUIET_MS);
      const now = await all();
      if (now.length === seen.length) return tally(now.slice(before));
      seen = now;
    }
  };
}

let jobs = 0;

async function costOfOneJob(operator, play) {
  const job = `job-${jobs++}`;
  const onceQuiet = await counting(operator, play.namespace);
  await play.submit(job);
  await play.milestones.of(job, 'started');
  // Workers first, as the end of a master is the end of its job.
  const children = play
    .childrenOf(job)
    .sort((a, b) => b.metadata.name.localeCompare(a.metadata.name));
  for (const child of children) {
    await onceQuiet();
    await (operator === 'ray' ? runPod(arena.client, child) : play.endChild(child));
  }
  if (operator === 'ray') await onceQuiet().then(() => play.end(job));
  await play.milestones.of(job, 'finished');
  return onceQuiet();
}

test.concurrent.each(PROGRAMS)(
  'one job costs the %s operator just these requests',
  async (operator) => {
    const play = Object.assign(await playOf(arena, operator), {
      endsAtOnce: false,
      runsPodsAtOnce: false,
    });
    // A stalled machine can cost a job a conflict, or join two changes. A fault in the code costs every job.
    await eventually(async () =>
      expect(await costOfOneJob(operator, play)).toEqual(COSTS[operator]),
    );
  },
);

test("a call to Ray's dashboard adds nothing to the API server's load", async () => {
  const dashboard = arena.world.dashboard;
  dashboard.head('nowhere', 'head').set('job', 'RUNNING');
  const url = dashboard.url.replace('{namespace}', 'nowhere').replace('{cluster}', 'head');
  const list = jest.spyOn(arena.client, 'list');
  expect(await (await fetch(`${url}/api/jobs/job`)).json()).toMatchObject({ status: 'RUNNING' });
  expect(list).not.toHaveBeenCalledWith(Pod, { namespace: 'nowhere' });
});
