import { JobSet } from '@headway-k8s/api';
import { Job, Pod, Service } from '@headway-k8s/core';
import { afterEach, expect, test } from '@jest/globals';
import { consistently, eventually, localTest, useWorld } from '../harness/index.js';
import { removeWebhooks } from './gatekeepers.js';
import { after, EXCLUSIVE, P, replicated, SUCCEEDS } from './manifests.js';
import { record } from '../harness/record.js';
import { nameOf, sceneIn, uidOf } from './scene.js';
import { upstreamCrd } from './upstream-crd.js';

// These share one operator, so they run in turn.
const world = useWorld({
  operators: ['jobset'],
  onHost: true,
  nodes: 2,
  crds: [await upstreamCrd()],
});
const operator = () => world.operator('jobset');

afterEach(async () => {
  if (!operator().process) await operator().start();
});

test.each([
  ['on a silent cluster', () => {}],
  ['across a restart of the operator', () => operator().restart(['--audit-interval=0'])],
])('the TTL fires within a second of its time, and never early, %s', async (_, meanwhile) => {
  await operator().restart(['--audit-interval=0']);
  const namespace = await world.namespace();
  const log = await record(world.client, JobSet, namespace);
  const dueAt = await Promise.all(
    [9, 10, 11].map(async (ttl) => {
      const scene = await sceneIn(world, `ttl-${ttl}`, namespace);
      await scene.create({
        ttlSecondsAfterFinished: ttl,
        replicatedJobs: [replicated('a', { script: SUCCEEDS })],
      });
      const { lastTransitionTime } = await scene.condition('Completed');
      return [scene.self.name, Date.parse(lastTransitionTime) + ttl * 1000];
    }),
  );
  await meanwhile();

  const deletionOf = (name) =>
    log.changes.find(({ object }) => nameOf(object) === name && object.metadata.deletionTimestamp);
  const lateness = await eventually(() =>
    dueAt.map(([name, due]) => deletionOf(name).seenAt - due),
  );
  await log.stop();
  // A late timer is late for all three. A busy machine seldom is.
  expect(Math.min(...lateness)).toBeGreaterThanOrEqual(0);
  expect(Math.min(...lateness)).toBeLessThan(1000);
  await operator().restart();
});

test('a Job with a TTL of 0 that succeeds while the operator is down is not run again', async () => {
  const scene = await sceneIn(world);
  const log = await record(scene.client, Job, scene.namespace);
  await scene.create({
    replicatedJobs: [replicated('a', { replicas: 3, job: { ttlSecondsAfterFinished: 0 } })],
  });
  const [first, second, third] = await scene.running(3);
  await operator().kill();
  await scene.exit(first);
  await eventually(async () =>
    expect((await scene.job('js-a-0')).status.completionTime).toBeDefined(),
  );
  await consistently(async () => expect(await scene.jobs()).toHaveLength(3), 1000);

  await operator().start();
  await scene.gone(Job, 'js-a-0');
  // With a second Job missing, the count alone cannot tell which of the two succeeded.
  await operator().kill();
  await scene.client.delete(Job, scene.named('js-a-1'));
  await scene.gone(Pod, nameOf(second));
  await operator().start();

  const [again] = await scene.running(2);
  await Promise.all([scene.exit(again), scene.exit(third)]);
  await scene.condition('Completed');
  await eventually(async () => expect(await scene.jobs()).toEqual([]));
  await scene.counts('a', { succeeded: 3 });
  await log.stop();
  expect(log.added().sort()).toEqual(['js-a-0', 'js-a-1', 'js-a-1', 'js-a-2']);
});

test('an operator that cannot start is quoted, with its exit code', () =>
  expect(operator().installed.start({ args: ['--no-such-flag'], spare: true })).rejects.toThrow(
    /ended with exit code 1 before it was ready: .*unknown option '--no-such-flag'/,
  ));

test('with the operator down, only Pods under exclusive placement are held back', async () => {
  const scene = await sceneIn(world);
  const job = { backoffLimit: 5 };
  const metadata = { annotations: { [EXCLUSIVE]: 'kubernetes.io/hostname' } };
  await scene.create({
    replicatedJobs: [replicated('exclusive', { job, metadata }), replicated('plain', { job })],
  });
  const old = await scene.running(2);
  expect(old.map((pod) => pod.metadata.labels[`${P}priority`])).toEqual(['0', '0']);

  await operator().kill();
  await Promise.all(old.map((pod) => scene.client.delete(Pod, pod.metadata)));
  const [replacement] = await scene.running(1);
  expect(nameOf(replacement)).toMatch(/^js-plain-/);
  await eventually(async () => {
    const events = await world.eventsOf(await scene.job('js-exclusive-0'));
    expect(events.map(({ message }) => message).join()).toContain('"mpod.kb.io"');
  });
  expect(replacement.metadata.labels[`${P}priority`]).toBeUndefined();
  // Creation times are in whole seconds.
  await eventually(() =>
    expect(Date.now() - Date.parse(replacement.metadata.creationTimestamp)).toBeGreaterThan(1000),
  );
  await operator().start();
  await eventually(async () => {
    const pods = await scene.running(2);
    expect(pods.map((pod) => pod.metadata.labels[`${P}priority`])).toEqual(['0', '0']);
  });
  await scene.client.delete(JobSet, scene.self);
});

async function changesNothing(disrupt) {
  const scene = await sceneIn(world);
  const attempt = (number) => ({ [`${P}restart-attempt`]: String(number) });
  await scene.create({
    failurePolicy: { maxRestarts: 3 },
    replicatedJobs: [
      replicated('workers', { replicas: 8 }),
      replicated('report', { script: SUCCEEDS, ...after('workers', 'Complete') }),
    ],
  });
  await disrupt();
  const [failing] = await scene.running(8);
  const service = await scene.client.get(Service, scene.self);

  await scene.exit(failing, 1);
  await scene.status({ restarts: 1 });
  await disrupt();
  const workers = await scene.running(8, attempt(1));
  await Promise.all(workers.map((pod) => scene.exit(pod)));
  await disrupt();

  await scene.status({ terminalState: 'Completed', restarts: 1, restartsCountTowardsMax: 1 });
  await scene.counts('workers', { succeeded: 8, failed: 0 });
  const pods = await scene.pods();
  expect(pods.map(uidOf)).toEqual([expect.any(String), ...workers.map(uidOf)]);
  expect(await scene.jobs()).toHaveLength(9);
  expect(uidOf(await scene.client.get(Service, scene.self))).toBe(uidOf(service));
}

test(
  'kill -9 of the operator at each stage of a job changes nothing',
  () => changesNothing(() => operator().restart()),
  240_000,
);

localTest(
  'a restart of the API server at each stage of a job changes nothing',
  () => changesNothing(() => world.cluster.restartApiServer()),
  240_000,
);

test('removing an immutable field is refused, and harmless where no webhook refuses it', async () => {
  const scene = await sceneIn(world);
  await scene.create({
    network: { publishNotReadyAddresses: false },
    successPolicy: { operator: 'Any' },
    replicatedJobs: [replicated('a')],
  });
  const [pod] = await scene.running(1);
  const removal = { network: null, successPolicy: null, startupPolicy: null };
  await expect(scene.edit(removal)).rejects.toThrow(
    /^(?=.*spec\.network)(?=.*spec\.successPolicy)/,
  );

  await removeWebhooks(world.client);
  expect((await scene.edit(removal)).spec).not.toHaveProperty('network');
  await scene.exit(pod);
  await scene.condition('Completed');
});
