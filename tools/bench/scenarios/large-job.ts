import { Job, Service, type Kind } from '@headway-k8s/core';
import type { Arena } from '../arena/arena.js';
import { failJob } from '../jobs/below.js';
import { measureDrain } from './drain.js';
import { scaled, warmedUp, type Scenario } from './scenario.js';

/** `seen` gives the time at which so many objects of a kind have been as wanted. */
async function counting(arena: Arena, kind: Kind, count: number, isWanted: (object) => boolean) {
  const names = new Set<string>();
  let done;
  const seen = new Promise<number>((resolve) => (done = resolve));
  await arena.watch(kind, (object) => {
    if (isWanted(object) && names.add(object.metadata.name).size === count) done(performance.now());
  });
  return { seen };
}

async function timed(arena: Arena, work: () => Promise<number>) {
  const { figures, requests } = await measureDrain(arena, 1, work);
  const { 'jobs a second': rate, ...costs } = figures;
  return { figures: { 'time, s': 1 / rate, ...costs }, requests };
}

/** Until every Pod and every Service exists. */
export const largeJob: Scenario = {
  operators: ['training'],
  async run(arena, operator, scale) {
    const { play } = await warmedUp(arena, operator);
    play.endsAtOnce = false;
    const size = 1 + scaled(1000, scale);
    const services = await counting(arena, Service, size, ({ metadata }) =>
      metadata.name.startsWith('large-'),
    );
    return timed(arena, async () => {
      await play.submit('large', { size });
      return Math.max(await play.milestones.of('large', 'started'), await services.seen);
    });
  },
};

/** From the failure of one Job until every Job of the next attempt exists. */
export const largeRestart: Scenario = {
  operators: ['jobset'],
  controllers: ['garbage-collector-controller'],
  async run(arena, operator, scale) {
    const { play } = await warmedUp(arena, operator);
    play.endsAtOnce = false;
    const size = scaled(500, scale);
    await play.submit('large', { size });
    await play.milestones.of('large', 'started');
    const isNew = ({ metadata }) => metadata.labels['jobset.sigs.k8s.io/restart-attempt'] === '1';
    const jobs = await counting(arena, Job, size, isNew);
    await arena.quiet();
    return timed(arena, async () => {
      await failJob(arena.client, play.childrenOf('large')[0]);
      return jobs.seen;
    });
  },
};
