import assert from 'node:assert/strict';
import { defineKind, Job, PersistentVolumeClaim, Pod, Service } from '@headway-k8s/core';
import { eventually, podScript } from '@headway-k8s/testing';
import type { World } from '../../../e2e/harness/world.js';
import { record } from '../../../e2e/harness/record.js';
import type { Play, Suite } from '../suite.js';
import { checkJobs, checkOrder, checkServicesAndClaims, P } from './children.js';
import { REFUSED, STORIES, type Act, type Story } from './samples.js';

const JobSet = defineKind({
  group: 'jobset.x-k8s.io',
  version: 'v1alpha2',
  kind: 'JobSet',
  plural: 'jobsets',
  namespaced: true,
});

/** All samples run at once, on whatever machine this is. */
const PATIENCE_MS = 90_000;

async function inNamespace(world: World, documents) {
  assert.deepEqual(
    documents.map(({ kind }) => kind),
    ['JobSet'],
  );
  const [manifest] = documents;
  return { ...manifest, metadata: { ...manifest.metadata, namespace: await world.namespace() } };
}

export async function perform({ client }: World, namespace: string, act: Act) {
  const roleOf = ({ metadata }) => metadata.labels[`${P}replicatedjob-name`];
  const labels = { matchLabels: { [`${P}restart-attempt`]: String(act.attempt ?? 0) } };
  const pods = await eventually(async () => {
    const running = (await client.list(Pod, { namespace, labels })).items.filter(
      ({ metadata, status }) =>
        status.phase === 'Running' &&
        !metadata.deletionTimestamp &&
        !metadata.annotations['simulate.headway.dev/exit-code'],
    );
    const counts = {};
    for (const pod of running) counts[roleOf(pod)] = (counts[roleOf(pod)] ?? 0) + 1;
    const message = `expected the Pods ${JSON.stringify(act.running)} in attempt ${act.attempt ?? 0}, found ${JSON.stringify(counts)}`;
    assert.deepEqual(counts, act.running, message);
    return running;
  }, PATIENCE_MS);

  for (const pod of pods) {
    const isFirst = pod.metadata.annotations['batch.kubernetes.io/job-completion-index'] === '0';
    const fails = isFirst && roleOf(pod) === act.fail;
    if (!fails && !act.succeed?.includes(roleOf(pod))) continue;
    const annotations = podScript({ runFor: '0', exitCode: Number(fails) });
    await client.patch(Pod, pod.metadata, { metadata: { annotations } });
  }
}

function ending(world: World, jobSet, story: Story) {
  return eventually(async () => {
    const { status = {} } = await world.read(JobSet, jobSet.metadata);
    const terminal = status.conditions?.find(
      (condition) => condition.type === status.terminalState && condition.status === 'True',
    );
    const ends = terminal ? `${terminal.type}/${terminal.reason}` : 'running';
    assert.equal(ends, story.ends, `expected ${story.ends}, found ${ends}`);
    for (const [field, value] of Object.entries({ restarts: 0, ...story.status })) {
      assert.equal(
        status[field],
        value,
        `expected status.${field} ${value}, found ${status[field]}`,
      );
    }
    // A finished JobSet keeps no Job running, and a running one has them all ready.
    for (const { name, replicas = 1 } of jobSet.spec.replicatedJobs) {
      const { ready, active } = status.replicatedJobsStatus.find((item) => item.name === name);
      const expected = terminal ? 0 : replicas;
      assert.deepEqual(
        [ready, active],
        [expected, expected],
        `${name}: ${ready} ready, ${active} active`,
      );
    }
    return terminal;
  }, PATIENCE_MS);
}

async function expiry({ client }: World, { metadata, spec }, { lastTransitionTime }) {
  const due = Date.parse(lastTransitionTime) + spec.ttlSecondsAfterFinished * 1000;
  await eventually(
    async () => assert(!(await client.get(JobSet, metadata)), 'it outlived its TTL'),
    due - Date.now() + PATIENCE_MS,
  );
  assert(Date.now() >= due, 'it was deleted before its TTL');
}

const tell =
  (story: Story): Play =>
  async (world, documents) => {
    const { client } = world;
    const manifest = await inNamespace(world, documents);
    const { namespace } = manifest.metadata;
    const logs = await Promise.all(
      [Job, Pod, Service, PersistentVolumeClaim].map((kind) => record(client, kind, namespace)),
    );
    try {
      // Expectations come from the manifest as written, not as the webhooks stored it.
      const jobSet = { ...manifest, metadata: (await client.create(JobSet, manifest)).metadata };
      for (const act of story.acts) await perform(world, namespace, act);
      const terminal = await ending(world, jobSet, story);

      const [jobs, pods, services, claims] = logs.map(({ changes }) =>
        changes.filter(({ type }) => type === 'ADDED').map(({ object }) => object),
      );
      const restarts = story.acts.at(-1).attempt ?? 0;
      const usual = Array.from({ length: restarts + 1 }, (_, attempt) => [attempt, 0]);
      checkJobs(jobSet, { jobs, pods }, (name) => story.attempts?.[name] ?? usual);
      checkServicesAndClaims(jobSet, { services, claims });
      checkOrder(jobSet, logs[0].changes);

      const expires = manifest.spec.ttlSecondsAfterFinished !== undefined;
      if (expires) await expiry(world, jobSet, terminal);
      const detail = `${story.ends}, restarts ${restarts}${expires ? ', deleted by its TTL' : ''}`;
      return { result: 'pass', detail };
    } finally {
      await Promise.all(logs.map((log) => log.stop()));
    }
  };

const refuse =
  (feature: string): Play =>
  async (world, documents) => {
    const creation = world.client.create(JobSet, await inNamespace(world, documents));
    await assert.rejects(creation, new RegExp(`${feature} is not supported`));
    return { result: 'skip', detail: `${feature} is refused by name` };
  };

export const jobSetSuite: Suite = {
  name: 'jobset',
  flags: ['--feature-gates=RestartJob=true'],
  plays: new Map([
    ...Object.entries(STORIES).map(([file, story]) => [file, tell(story)] as const),
    ...Object.entries(REFUSED).map(([file, feature]) => [file, refuse(feature)] as const),
  ]),
};
