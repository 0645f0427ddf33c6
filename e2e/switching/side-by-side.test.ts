// A framework operator of ours and upstream's, both alive. Each test goes on from the last.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Pod } from '@headway-k8s/core';
import { whereNamespacesWork } from '../cluster/namespaces.fixture.js';
import { consistently } from '../harness/index.js';
import { describeWith } from '../harness/tools.js';
import { unqueued } from './jobs.js';
import { soon, Team, together } from './team.js';
import { PREPARE, TAKE_OVER, UpstreamSite } from './upstream-site.js';

const LONG = 900_000;
const LONGER_THAN_A_LEASE = 18_000;
const LEASES = {
  jobset: '6d4f6a47.jobset.x-k8s.io',
  training: '1ca428e5.training-operator.kubeflow.org',
  ray: 'ray-operator-leader',
};
const NAMES = Object.keys(LEASES);
const CONFINABLE = Object.entries({ training: 'pyTorchJob', ray: 'rayJob' });

function sideBySide(helm) {
  const site = new UpstreamSite(helm);
  const holderOf = async (name, lease = LEASES[name]) => (await site.leaders(name))[lease];

  beforeAll(() => site.startWith(NAMES), LONG);
  afterAll(() => site.stop(), LONG);

  async function shareByNamespace(name, kind) {
    const team = await Team.create(site, `${name}-team`);
    const others = await Team.create(site, `${name}-others`);
    const ours = `headway-${name}-operator`;
    const variables = { TEAM: team.namespace, OTHERS: others.namespace };
    const [first, second, third] = ['first', 'second', 'third'].map((job) =>
      unqueued(team.make[kind](job)),
    );
    const writersOf = async (where, job) => {
      const names = (await where.list(Pod)).map(({ metadata }) => `pod/${metadata.name}`);
      const own = names.filter((pod) => pod.startsWith(`pod/${job.metadata.name}`));
      const path = '-o=jsonpath={..managedFields[*].manager}';
      return site.kubectl(['get', ...own, '-n', where.namespace, '--show-managed-fields', path]);
    };
    await team.submit(first);
    await team.until('running', first);
    const before = await team.footprint();

    await site.runbook(name, ['Take over one namespace'], variables);
    await soon(async () =>
      expect(await holderOf(name, `${team.namespace}.${LEASES[name]}`)).toContain('headway'),
    );
    await team.submit(second);
    await others.submit(unqueued(others.make[kind]('second')));
    for (const one of [team, others]) await one.until('running', second);
    expect(await writersOf(team, second)).toContain(ours);
    expect(await writersOf(others, second)).not.toContain(ours);
    const shared = await team.footprint();
    expect(shared.pods).toEqual(expect.arrayContaining(before.pods));
    expect(shared.pods).toHaveLength(2 * before.pods.length);

    await site.runbook(name, ['Hand one namespace back'], variables);
    await team.submit(third);
    await team.until('running', first, second, third);
    expect(await writersOf(team, third)).not.toContain(ours);
    expect((await team.footprint()).pods).toEqual(expect.arrayContaining(shared.pods));
    await Promise.all([team.finish(first, second, third), others.finish(second)]);
    await team.until('succeeded', first, second, third);
    expect(team.submissions()).toEqual(name === 'ray' ? ['first', 'second', 'third'] : []);
  }

  /** Its release has neither the flag nor the rights. */
  async function letTrainingElect({ metadata: { namespace }, spec }) {
    spec.containers[0].args = ['--leader-elect'];
    const account = `--serviceaccount=${namespace}:${spec.serviceAccountName}`;
    const create = (...args) => site.kubectl(['create', ...args, '-n', namespace]);
    await create('role', 'elect', '--resource=leases', '--verb=get,create,update');
    await create('rolebinding', 'elect', '--role=elect', account);
  }

  /** Upstream's Pod has no labels here, so that the Lease is all that keeps the two apart. */
  async function contendForLease(name) {
    const {
      metadata: { namespace },
      spec: { template },
    } = site.deploymentOf(name);
    const stray = { metadata: { name: 'stray', namespace }, spec: structuredClone(template.spec) };
    if (name === 'training') await letTrainingElect(stray);
    const ours = ['deployment', `headway-${name}-operator`, '-n', 'headway-system'];
    const expectHolder = async (pod) => expect(await holderOf(name)).toContain(pod);
    const theirLog = () => site.kubectl(['logs', 'stray', '-n', namespace]);

    await site.runbook(name, [...PREPARE, TAKE_OVER]);
    await site.restoreBindings(name);
    await site.cluster.client.create(Pod, stray);
    await soon(async () => expect(await theirLog()).toMatch(/attempting to acquire leader lease/i));
    await consistently(() => expectHolder('headway'), LONGER_THAN_A_LEASE);
    expect(await theirLog()).not.toMatch(/successfully acquired lease/i);

    await site.kubectl(['scale', ...ours, '--replicas=0']);
    await soon(() => expectHolder('stray'));
    expect(await theirLog()).toMatch(/successfully acquired lease/i);
    await site.kubectl(['scale', ...ours, '--replicas=1']);
    await site.kubectl(['rollout', 'status', ...ours]);
    await consistently(() => expectHolder('stray'), LONGER_THAN_A_LEASE);

    await site.cluster.client.delete(Pod, stray.metadata);
    await soon(() => expectHolder('headway'));
  }

  test(
    'ours takes over one namespace while upstream serves another, and hands it back',
    () => together(CONFINABLE.map(([name, kind]) => shareByNamespace(name, kind))),
    LONG,
  );

  test(
    "each waits for the other's hold on upstream's Lease",
    () => together(NAMES.map(contendForLease)),
    LONG,
  );
}

whereNamespacesWork('with Pods as processes', () => {
  describeWith('helm', 'docs/switching.md', sideBySide);
});
