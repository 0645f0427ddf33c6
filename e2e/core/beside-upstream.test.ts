// Headway's own operator plays upstream's here. e2e/peers has the same against the real ones.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { crds, PyTorchJob } from '@headway-k8s/api';
import { Lease, Namespace, Pod, ServiceAccount } from '@headway-k8s/core';
import { cleanUp, headway } from '../cli/headway.fixture.js';
import { consistently, eventually, shippedOperator, useWorld } from '../harness/index.js';
import { manifest } from '../training/scene.js';

const UPSTREAM = 'kubeflow';
const LEASE = { namespace: UPSTREAM, name: '1ca428e5.training-operator.kubeflow.org' };
const QUICK_ELECTION = ['--leader-elect', '--leader-elect-retry-period=200ms'];

const world = useWorld({ crds: crds(['training']) });
afterAll(cleanUp);

const ask = (...args: string[]) =>
  headway([...args, `--kubeconfig=${world.cluster.kubeconfig}`]).ended;
const podsIn = async (namespace) => (await world.client.list(Pod, { namespace })).items;

async function submit(namespace: string, options = {}) {
  const job = manifest('PyTorchJob', options);
  return world.client.create(PyTorchJob, { ...job, metadata: { ...job.metadata, namespace } });
}

function startUpstreamPod(args: string[] = [], namespace = UPSTREAM) {
  const labels = { 'control-plane': 'kubeflow-training-operator' };
  return world.client.create(Pod, {
    metadata: { generateName: 'training-operator-', namespace, labels },
    spec: { containers: [{ name: 'training-operator', image: 'upstream', args }] },
  });
}

const remove = (pod) => world.client.delete(Pod, pod.metadata, { gracePeriodSeconds: 0 });

beforeAll(async () => {
  await world.client.create(Namespace, { metadata: { name: UPSTREAM } });
  await eventually(() => world.read(ServiceAccount, { namespace: UPSTREAM, name: 'default' }));
});

describe("upstream's Pods", () => {
  const install = (...args: string[]) =>
    world.install(shippedOperator('training'), [
      ...['--enable-scheme=pytorchjob', '--webhook-bind-address=0'],
      ...[`--leader-election-namespace=${UPSTREAM}`, ...QUICK_ELECTION, ...args],
    ]);
  const leads = (operator, is: number) =>
    eventually(async () => expect(await operator.metric('headway_leader')).toBe(is));

  test('keep the operator from acting, until they go and when they come back', async () => {
    const [namespace, first] = [await world.namespace(), await startUpstreamPod()];
    await submit(namespace);
    const operator = await install();
    await operator.start();
    expect(operator.log()).toContain(`has Pods (${UPSTREAM}/${first.metadata.name})`);
    expect(await operator.metric('headway_rival_pods')).toBe(1);
    const why = JSON.parse((await ask('why', 'pytorchjob/job', '-n', namespace, '-ojson')).stdout);
    expect(why.causes[0]).toMatchObject({ reason: 'NoOperator', object: { kind: 'Pod' } });
    expect(why.causes[0].message).toContain(first.metadata.name);
    expect([await podsIn(namespace), await world.client.get(Lease, LEASE)]).toEqual([
      [],
      undefined,
    ]);

    // Whoever may make a Pod elsewhere cannot halt it.
    const impostor = await startUpstreamPod([], await world.namespace());
    await remove(first);
    await eventually(async () => expect(await podsIn(namespace)).toHaveLength(2));

    const second = await startUpstreamPod();
    await eventually(async () =>
      expect((await world.read(Lease, LEASE)).spec.holderIdentity).toBe(''),
    );
    await submit(namespace, { name: 'later' });
    await consistently(async () => expect(await podsIn(namespace)).toHaveLength(2), 1000);
    await operator.kill();
    await Promise.all([second, impostor].map(remove));
  });

  test('matter to an operator of one namespace only if they serve it', async () => {
    const namespace = await world.namespace();
    const elsewhere = await startUpstreamPod(['--namespace=another']);
    const operator = await install(`--namespace=${namespace}`);
    await operator.start();
    await leads(operator, 1);
    const here = await startUpstreamPod(['--namespace', namespace]);
    await leads(operator, 0);
    expect(operator.log()).toContain(`keep it out of ${namespace} with its --namespace`);
    await operator.kill();
    await Promise.all([elsewhere, here].map(remove));
  });
});
