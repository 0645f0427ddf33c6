// One cluster goes from upstream's four operators to ours and back. Each test goes on from the last.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ClusterQueue } from '@headway-k8s/api';
import { Namespace, Pod } from '@headway-k8s/core';
import { whereNamespacesWork } from '../cluster/namespaces.fixture.js';
import { describeWith } from '../harness/tools.js';
import { SHARED, UNDERCHARGED } from './jobs.js';
import { contend, FRAMEWORK_KINDS, startFleet, withNoJobSlippingPast } from './scenes.js';
import { soon, Team, together } from './team.js';
import { HAND_BACK, PREPARE, REMOVE_OURS, TAKE_OVER, UpstreamSite } from './upstream-site.js';

const LONG = 900_000;
const LONGER_THAN_AN_OBSERVER_WAITS = 15_000;
const HARMLESS = /would update (the status of|Pod \S+ metadata.annotations)/;
const FRAMEWORKS = ['jobset', 'training', 'ray'];
const ALL = [...FRAMEWORKS, 'queue'];
const ELECTING = ['jobset', 'ray', 'queue'];

function switches(helm) {
  const site = new UpstreamSite(helm);
  const step = (title, body) => test(title, body, LONG);
  const follow = (names, ...headings) =>
    together(names.map((name) => site.runbook(name, headings)));
  const contendInEach = (prefix) =>
    together(FRAMEWORK_KINDS.map((kind) => contend(site, prefix, kind)));
  let theirs, ours, leases, odd, last;

  async function expectLeaders(names, by) {
    for (const name of names.filter((one) => ELECTING.includes(one))) {
      const pod =
        by === 'ours' ? `headway-${name}-operator` : site.deploymentOf(name).metadata.name;
      await soon(async () =>
        expect(await site.leaders(name)).toEqual({ [leases[name]]: expect.stringContaining(pod) }),
      );
    }
  }

  async function expectConversion() {
    const old = ['clusterqueues', 'localqueues', 'workloads', 'cohorts'].map(
      (kind) => `${kind}.v1beta1.kueue.x-k8s.io`,
    );
    const listed = await soon(() => site.kubectl(['get', old.join(), '-A', '-o=json']));
    const { items } = JSON.parse(listed);
    expect(new Set(items.map(({ kind }) => kind)).size).toBe(old.length);
    expect(items.find(({ kind }) => kind === 'LocalQueue').status).toHaveProperty('flavorUsage');
  }

  /** Neither a finalizer nor an APIService that is down keeps these. */
  async function expectToDelete(...names) {
    const { client } = site.cluster;
    for (const kind of [Namespace, ClusterQueue]) {
      for (const name of names) await client.delete(kind, { name });
      for (const name of names)
        await soon(async () => expect(await client.get(kind, { name })).toBeUndefined());
    }
  }

  beforeAll(async () => {
    await site.startWith(ALL);
    await soon(() => site.kubectl(['apply'], ...SHARED));
    theirs = await startFleet(site, 'theirs', { ...UNDERCHARGED.limited, ...UNDERCHARGED.clamped });
    leases = {};
    for (const name of ELECTING) [leases[name]] = Object.keys(await site.leaders(name));
  }, LONG);
  afterAll(() => site.stop(), LONG);

  step('the doctor and the observers find nothing in the way', async () => {
    await follow(ALL, '1. Look first');
    await sleep(LONGER_THAN_AN_OBSERVER_WAITS);
    for (const name of ALL) {
      const log = await site.runbook(name, ['2. Read what it would do']);
      expect(log).toContain('observing');
      const warnings = log.split('\n').filter((line) => /"level":"(warn|error)"/.test(line));
      expect(warnings.filter((line) => !HARMLESS.test(line))).toEqual([]);
    }
  });

  step("ours stand by beside upstream's", async () => {
    // In turn, as each write of one of upstream's CRDs costs the API server seconds.
    for (const name of ALL) await site.runbook(name, PREPARE);
    await expectLeaders(ALL, 'theirs');
    expect(await site.leaders('training')).toEqual({});
    await theirs.expectUntouched();
  });

  step("our queue takes over, and works over upstream's three", async () => {
    await withNoJobSlippingPast(site, () => follow(['queue'], TAKE_OVER));
    await expectLeaders(['queue'], 'ours');
    await expectConversion();
    await contendInEach('our-queue');
    await theirs.expectUntouched();
    await expectToDelete('our-queue-jobset', 'our-queue-pytorchjob', 'our-queue-rayjob');
  });

  step('our three take over, and see what upstream started to its end', async () => {
    await follow(FRAMEWORKS, TAKE_OVER);
    await expectLeaders(FRAMEWORKS, 'ours');
    ours = await startFleet(site, 'ours');
    await theirs.expectUntouched();
    await theirs.drain();

    const team = await Team.create(site, 'odd', 3);
    const clusters = Object.entries({ ...UNDERCHARGED, usual: { redis: true } }).map(
      ([name, options]) => team.make.rayCluster(name, options),
    );
    await team.submit(...clusters);
    await team.until('running', ...clusters);
    odd = { team, clusters, pods: (await team.list(Pod)).map(({ metadata }) => metadata.uid) };
  });

  step('Kueue takes the queue back, and works over our three', async () => {
    await site.expectNoMissedWakeUps();
    await withNoJobSlippingPast(site, () => follow(['queue'], ...HAND_BACK));
    await expectLeaders(['queue'], 'theirs');
    await expectConversion();
    await contendInEach('their-queue');
    await ours.expectUntouched();
  });

  step(
    'Kueue queues again the Ray clusters that it reckons otherwise, and only those',
    async () => {
      const { team, clusters, pods } = odd;
      await soon(async () => {
        const kept = (await team.list(Pod)).filter(({ metadata }) => pods.includes(metadata.uid));
        expect(kept.map(({ metadata }) => metadata.labels['ray.io/cluster'])).toEqual([
          'usual',
          'usual',
        ]);
      });
      await team.until('running', ...clusters);
      await team.untilQuotaIs(3, 0);
    },
  );

  step("upstream's three take back, and see what we started to its end", async () => {
    await site.expectNoMissedWakeUps();
    await follow(FRAMEWORKS, ...HAND_BACK);
    await expectLeaders(FRAMEWORKS, 'theirs');
    // By the time that these run, each operator has been through the older jobs.
    const team = await Team.create(site, 'latest', 3);
    const probes = FRAMEWORK_KINDS.map((kind) => team.make[kind](kind.toLowerCase()));
    await team.submit(...probes);
    await team.until('running', ...probes);
    await ours.expectUntouched();
    await ours.drain();
    const jobs = await site.kubectl([
      'get',
      'jobs,jobsets,pytorchjobs,mpijobs,rayjobs',
      '-n',
      'ours',
      '-o=jsonpath={.items[*].metadata.annotations}',
    ]);
    expect(jobs).toContain('jobset.sigs.k8s.io/');
    expect(jobs).not.toContain('headway.dev/');
    await expectToDelete('ours', 'theirs');
  });

  step(
    'upstream can be removed after a second takeover, by Helm or kubectl, and no job with it',
    async () => {
      const team = await Team.create(site, 'last', 1);
      const [first, second] = ['first', 'second'].map(team.make.jobSet);
      await team.submit(first);
      await team.until('running', first);
      const before = await team.state();
      await follow(['queue', 'jobset'], ...PREPARE);
      await follow(['queue'], TAKE_OVER, 'Remove upstream: Helm');
      await expect(follow(['jobset'], TAKE_OVER, 'Remove upstream: manifests')).rejects.toThrow(
        'Jobs depend on this',
      );
      for (const name of ['queue', 'jobset']) {
        const { namespace } = site.deploymentOf(name).metadata;
        expect(
          await site.kubectl(['get', 'deployments,services', '-n', namespace, '-o=name']),
        ).toBe('');
        expect(
          await site.helm(['list', '--short', '--uninstalling', '--deployed'], '', namespace),
        ).toBe('');
      }
      expect(await team.state()).toEqual(before);
      await team.submit(second);
      await team.finish(first);
      await team.until('succeeded', first);
      await team.until('running', second);
      last = team;
      await expectConversion();
    },
  );

  step('Kueue can be installed again after that', async () => {
    const isFour = (await site.helm(['version', '--short'])).startsWith('v4');
    const before = await last.state();
    await site.installKueue('--take-ownership', ...(isFour ? ['--force-conflicts'] : []));
    await follow(['queue'], REMOVE_OURS);
    await expectLeaders(['queue'], 'theirs');
    await expectConversion();
    await last.submit(last.make.jobSet('third'));
    await last.untilQuotaIs(1, 1);
    expect((await last.footprint()).pods).toEqual(before.pods);
  });
}

whereNamespacesWork('with Pods as processes', () => {
  describeWith('helm', 'docs/switching.md', switches);
});
