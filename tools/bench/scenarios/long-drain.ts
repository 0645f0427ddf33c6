import { Lease } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import type { Arena } from '../arena/arena.js';
import { isWrite, tally } from '../arena/audit-log.js';
import type { Contender } from '../arena/contender.js';
import { named, type Play } from '../jobs/play.js';
import { measureDrain } from './drain.js';
import { rest, scaled, warmedUp, type Scenario } from './scenario.js';
import { probeWebhook } from './webhook-probe.js';

/** Gives a function that says the longest time so far between two renewals, in seconds. */
async function timeRenewals(arena: Arena) {
  const gaps = [];
  const renewedAt = new Map<string, number>();
  await arena.watch(Lease, ({ metadata: { uid, namespace }, spec }) => {
    // The API server's own, and the Nodes'.
    if (namespace.startsWith('kube-')) return;
    const time = Date.parse(spec.renewTime);
    if (renewedAt.has(uid)) gaps.push(time - renewedAt.get(uid));
    renewedAt.set(uid, time);
  });
  return () => (gaps.length > 0 ? Math.max(...gaps) / 1000 : undefined);
}

/** A drain's figures, with the webhook's and the Lease's. */
async function probedDrain(arena: Arena, play: Play, jobs: string[], longestGap) {
  const stopProbe = await probeWebhook(arena, play);
  let webhook;
  const { figures, requests } = await measureDrain(arena, jobs.length, async () => {
    const finishedAt = await play.drain(jobs);
    webhook = await stopProbe();
    return finishedAt;
  });
  const lease = { 'longest gap in Lease renewals, s': longestGap() };
  return { figures: { ...figures, ...webhook, ...lease }, requests };
}

async function restart(arena: Arena, contender: Contender, play: Play, scale: number) {
  await contender.stop();
  await arena.audit.take();
  const startedAt = performance.now();
  // A create is refused until the webhook is back.
  await Promise.all([contender.start(), eventually(() => play.submit('newcomer'), 120_000)]);
  const servedAt = await play.milestones.of('newcomer', 'started');
  await rest(scale);
  const old = (await arena.quiet()).filter(
    (request) => isWrite(request) && /^job-(job-)?\d/.test(request.name ?? ''),
  );
  const afterwards = Object.entries(tally(old)).map(([sort, n]) => [`after restart: ${sort}`, n]);
  return {
    figures: {
      'restart to a new job started, s': (servedAt - startedAt) / 1000,
      'writes to settled jobs': old.length,
    },
    requests: Object.fromEntries(afterwards),
  };
}

/** So many that most wait for over 10 s, which each then has to say. */
const JOBS = 3000;

/** A drain of a long line, and then a restart with all those jobs still there. */
export const longDrain: Scenario = {
  operators: ['queue'],
  async run(arena, operator, scale) {
    const { contender, play } = await warmedUp(arena, operator);
    const longestGap = await timeRenewals(arena);
    const jobs = named('job', scaled(JOBS, scale));
    const drained = await probedDrain(arena, play, jobs, longestGap);
    try {
      const { figures, requests } = await restart(arena, contender, play, scale);
      return {
        figures: { ...drained.figures, ...figures },
        requests: { ...drained.requests, ...requests },
      };
    } catch (error) {
      return { ...drained, failure: `after the restart: ${error.message}` };
    }
  },
};

export const withoutWebhooks: Scenario = {
  operators: ['queue'],
  async run(arena, operator, scale) {
    const { play } = await warmedUp(arena, operator);
    await arena.removeWebhooks();
    const jobs = named('job', scaled(JOBS, scale));
    return measureDrain(arena, jobs.length, () => play.drain(jobs));
  },
};
