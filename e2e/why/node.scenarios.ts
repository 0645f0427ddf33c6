import { expect, test } from '@jest/globals';
import { ConfigMap } from '@headway-k8s/core';
import { eventually } from '../harness/index.js';
import { containing, only, Scene } from './why.fixture.js';

/** Troubles that only the kubelet's exact report tells apart. */
export function nodeScenarios(world) {
  test.concurrent('a volume that does not come back after a reboot is a wait', async () => {
    const scene = await Scene.in(world);
    const { client, namespace } = scene;
    const taint = { key: 'reserved', value: namespace, effect: 'NoSchedule' };
    const node = { name: namespace, taints: [taint] };
    await world.cluster.addNode(node);
    const settings = await scene.create({ metadata: { name: 'settings' } }, ConfigMap);
    await scene.submit(only('JobSet'), {
      spec: {
        restartPolicy: 'OnFailure',
        nodeSelector: { 'kubernetes.io/hostname': namespace },
        tolerations: [taint],
        volumes: [{ name: 'settings', configMap: { name: 'settings' } }],
      },
    });
    await scene.each(({ pods }) => expect(pods).toMatchObject([{ phase: 'Running' }]));

    await world.cluster.loseNode(namespace);
    await client.delete(ConfigMap, settings.metadata);
    await world.cluster.addNode(node);
    await scene.waitFor({
      reason: 'ConfigMapNotFound',
      holdsUp: [{ reason: 'VolumeMountFailed' }],
    });
  });

  test.concurrent('a pull beside a sidecar is no wait for the sidecar', async () => {
    const scene = await Scene.in(world);
    const initContainers = [{ name: 'proxy', image: 'proxy', restartPolicy: 'Always' }];
    await scene.submit(only('JobSet'), {
      script: { container: 'main', pullFor: 'forever' },
      spec: { initContainers },
    });
    await eventually(async () =>
      expect(await scene.pods()).toMatchObject([
        { status: { initContainerStatuses: [{ started: true }] } },
      ]),
    );
    await scene.waitFor({
      reason: 'PodStarting',
      message: containing('is still starting'),
      wakes: expect.not.stringContaining('init container proxy'),
    });
  });

  test.concurrent.each([
    ['a command that cannot start', { startError: 'no such driver' }, 'no such driver'],
    ['a Pod that its Node rejects', { rejected: 'OutOfcpu' }, 'OutOfcpu'],
  ])('%s is told in its own words, and has no log to read', async (_, script, words) => {
    const scene = await Scene.in(world);
    await scene.submit(only('JobSet'), { script });
    const cause = {
      reason: 'PodFailed',
      message: containing(words),
      next: containing('kubectl describe'),
    };
    await scene.each((report) =>
      expect(report).toMatchObject({ state: 'failed', causes: [cause] }),
    );
  });
}
