import { setTimeout as sleep } from 'node:timers/promises';
import { PROGRAMS } from '../jobs/index.js';
import { named, type Play } from '../jobs/play.js';
import { openQueue } from '../jobs/queue.js';
import { percentile } from '../statistics.js';
import { scaled, warmedUp, type Scenario } from './scenario.js';

/** So that each step finds the cluster idle. */
const PAUSE_MS = 150;
const SAMPLES = { queue: 100, jobset: 100, training: 100, ray: 40 };
const UNCOUNTED_SHARE = 0.1;

/** Ends a job, and gives how long the operator took to say so. */
async function finish(play: Play, job: string) {
  await sleep(PAUSE_MS);
  await play.end(job);
  return (await play.milestones.of(job, 'finished')) - (await play.milestones.of(job, 'ended'));
}

async function oneJob(play: Play, job: string, isQueued: boolean) {
  const { milestones } = play;
  await sleep(PAUSE_MS);
  const createdAt = performance.now();
  await play.submit(job);
  const toStart = (await milestones.of(job, 'started')) - createdAt;
  const next = `${job}-next`;
  if (isQueued) await play.submit(next);
  const times = { 'created to started': toStart, 'ended to finished': await finish(play, job) };
  if (!isQueued) return times;
  const toNext = (await milestones.of(next, 'started')) - (await milestones.of(job, 'ended'));
  await finish(play, next);
  return { ...times, 'quota freed to next started': toNext };
}

export const latency: Scenario = {
  operators: PROGRAMS,
  async run(arena, operator, scale) {
    const { play } = await warmedUp(arena, operator);
    play.endsAtOnce = false;
    if (operator === 'queue') await openQueue(arena, play.namespace, 1);
    const count = scaled(SAMPLES[operator], scale);
    const samples = [];
    for (const job of named('job', Math.ceil(count * (1 + UNCOUNTED_SHARE))))
      samples.push(await oneJob(play, job, operator === 'queue'));

    const figures = Object.keys(samples[0]).flatMap((step) => {
      const times = samples.slice(-count).map((sample) => sample[step]);
      return [50, 99].map((rank) => [`${step}, p${rank}, ms`, percentile(times, rank / 100)]);
    });
    return { figures: Object.fromEntries(figures) };
  },
};
