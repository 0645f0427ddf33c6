import { Node, Pod, PriorityClass } from '@headway-k8s/core';
import { expect, test } from '@jest/globals';
import { eventually } from '../harness/index.js';
import { EXCLUSIVE, P, replicated } from './manifests.js';
import { record } from '../harness/record.js';
import { conditionOf, sceneIn, uidOf } from './scene.js';

export function placementScenarios(world) {
  /** A scene with racks of two Nodes, under a topology label that no other test uses. */
  async function sceneWithRacks(...racks) {
    const scene = await sceneIn(world);
    const key = `rack-${scene.namespace}`.slice(0, 63);
    const addRack = async (rack) => {
      for (const n of [1, 2]) {
        await world.cluster.addNode({
          name: `${rack}${n}-${scene.namespace}`,
          labels: { [key]: rack },
        });
      }
    };
    for (const rack of racks) await addRack(rack);
    const annotations = { [EXCLUSIVE]: key };
    const run = (options) =>
      scene.create({ replicatedJobs: [replicated('a', options)] }, { annotations });
    return { ...scene, key, annotations, addRack, run };
  }

  const rackOf = (pod) => pod.spec.nodeName[0];

  test.concurrent('each Job has a rack to itself, and one without a rack says so', async () => {
    const scene = await sceneWithRacks('a', 'b');
    await scene.run({ replicas: 3, pods: 2 });
    await scene.running(4);
    await scene.waitsFor('PodUnschedulable', /Pod js-a-\d-0-\w+ .*anti-affinity/);
    expect(await scene.pods()).toHaveLength(5);

    await scene.addRack('c');
    const pods = await scene.running(6);
    const racks = [0, 2, 4].map((first) => rackOf(pods[first]) + rackOf(pods[first + 1]));
    expect(racks.sort()).toEqual(['aa', 'bb', 'cc']);
    await scene.stopsWaiting();
  });

  test.concurrent('Jobs of different priorities may share a rack, negative ones too', async () => {
    const scene = await sceneWithRacks('a');
    await scene.client.create(PriorityClass, { metadata: { name: 'spare' }, value: -5 });
    const metadata = { annotations: scene.annotations };
    await scene.create({
      replicatedJobs: [
        replicated('a', { metadata }),
        replicated('b', { metadata, pod: { priorityClassName: 'spare' } }),
      ],
    });
    const pods = await scene.running(2);
    expect(pods.map((pod) => [rackOf(pod), pod.metadata.labels[`${P}priority`]])).toEqual([
      ['a', '0'],
      ['a', 'minus-5'],
    ]);
  });

  test.concurrent('a failed leader that remains beside its replacement blocks no follower', async () => {
    const scene = await sceneWithRacks('a');
    await scene.run({ pods: 2, job: { backoffLimit: 5 } });
    const old = await scene.running(2);
    await Promise.all(old.map((pod) => scene.exit(pod, 1)));
    await eventually(async () => {
      const phases = (await scene.pods()).map(({ status }) => status.phase);
      expect(phases.sort()).toEqual(['Failed', 'Failed', 'Running', 'Running']);
    });
  });

  test.concurrent('a follower in another domain than its leader is marked and replaced', async () => {
    const scene = await sceneWithRacks('a');
    const ignored = {
      action: 'Ignore',
      onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }],
    };
    await scene.run({ pods: 2, job: { podFailurePolicy: { rules: [ignored] } } });
    const [leader, follower] = await scene.running(2);
    const log = await record(scene.client, Pod, scene.namespace);
    const labels = { [scene.key]: 'moved' };
    await scene.client.patch(Node, { name: leader.spec.nodeName }, { metadata: { labels } });

    await eventually(async () => {
      const pods = await scene.running(2);
      expect([uidOf(pods[0]), pods[1].spec.nodeSelector]).toEqual([uidOf(leader), labels]);
    });
    await log.stop();
    const { object } = log.changes.findLast((change) => uidOf(change.object) === uidOf(follower));
    expect(conditionOf(object, 'DisruptionTarget').reason).toBe('ExclusivePlacementViolation');
  });

  test.concurrent.each([
    [
      'is terminating',
      'no leader Pod',
      async (scene, leader) => {
        await scene.script(leader, { stopAfter: 'forever' });
        await scene.client.delete(Pod, leader.metadata);
      },
    ],
    [
      'has lost its Node',
      'which is gone',
      (scene, leader) => scene.client.delete(Node, { name: leader.spec.nodeName }),
    ],
  ])('no follower goes after a leader that %s', async (_, words, befall) => {
    const scene = await sceneWithRacks('a');
    await scene.run({ pods: 2, job: { backoffLimit: 5, podReplacementPolicy: 'Failed' } });
    const [leader, { metadata, spec }] = await scene.running(2);
    const { labels, annotations, ownerReferences } = metadata;
    const follower = {
      metadata: { ...scene.named('another'), labels, annotations, ownerReferences },
      spec: { containers: spec.containers.map(({ name, image }) => ({ name, image })) },
    };
    const create = () => scene.client.create(Pod, follower, { dryRun: true });
    expect((await create()).spec.nodeSelector).toEqual({ [scene.key]: 'a' });
    await befall(scene, leader);
    await eventually(() => expect(create()).rejects.toThrow(words));
  });

  test.concurrent('with the node-selector strategy, Pods go to the Nodes labelled for their Job', async () => {
    const scene = await sceneWithRacks();
    const name = `own-${scene.namespace}`;
    await world.cluster.addNode({
      name,
      labels: { 'alpha.jobset.sigs.k8s.io/namespaced-job': `${scene.namespace}_js-a-0` },
      taints: [{ key: 'alpha.jobset.sigs.k8s.io/no-schedule', effect: 'NoSchedule' }],
    });
    scene.annotations['alpha.jobset.sigs.k8s.io/node-selector'] = 'true';
    await scene.run({ pods: 2 });
    for (const { spec, metadata } of await scene.running(2)) {
      expect([spec.nodeName, spec.affinity, metadata.labels[`${P}priority`]]).toEqual([
        name,
        undefined,
        undefined,
      ]);
    }
  });
}
