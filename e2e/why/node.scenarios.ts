import { expect } from '@jest/globals';
import { ConfigMap } from '@headway-k8s/core';
import { test } from '../harness/both-clocks.js';
import { eventually } from '../harness/index.js';
import { containing, only, WhyDriver } from './why.fixture.js';

/** Troubles that only the kubelet's exact report tells apart. */
export function nodeScenarios(world) {
  test.concurrent('a volume that does not come back after a reboot is a wait', async () => {
    const driver = await WhyDriver.in(world);
    const { client, namespace } = driver;
    const taint = { key: 'reserved', value: namespace, effect: 'NoSchedule' };
    const node = { name: namespace, taints: [taint] };
    await world.cluster.addNode(node);
    const settings = await driver.submit({ metadata: { name: 'settings' } }, ConfigMap);
    await driver.submitEach(only('JobSet'), {
      spec: {
        restartPolicy: 'OnFailure',
        nodeSelector: { 'kubernetes.io/hostname': namespace },
        tolerations: [taint],
        volumes: [{ name: 'settings', configMap: { name: 'settings' } }],
      },
    });
    await driver.each(({ pods }) => expect(pods).toMatchObject([{ phase: 'Running' }]));

    await world.cluster.loseNode(namespace);
    await client.delete(ConfigMap, settings.metadata);
    await world.cluster.addNode(node);
    await driver.waitFor({
      reason: 'ConfigMapNotFound',
      holdsUp: [{ reason: 'VolumeMountFailed' }],
    });
  });

  test.concurrent('a pull beside a sidecar is no wait for the sidecar', async () => {
    const driver = await WhyDriver.in(world);
    const initContainers = [{ name: 'proxy', image: 'proxy', restartPolicy: 'Always' }];
    await driver.submitEach(only('JobSet'), {
      script: { container: 'main', pullFor: 'forever' },
      spec: { initContainers },
    });
    await eventually(async () =>
      expect(await driver.pods()).toMatchObject([
        { status: { initContainerStatuses: [{ started: true }] } },
      ]),
    );
    await driver.waitFor({
      reason: 'PodStarting',
      message: containing('is still starting'),
      wakes: expect.not.stringContaining('init container proxy'),
    });
  });

  test.concurrent.each([
    ['a command that cannot start', { startError: 'no such driver' }, 'no such driver'],
    ['a Pod that its Node rejects', { rejected: 'OutOfcpu' }, 'OutOfcpu'],
  ])('%s is told in its own words, and has no log to read', async (_, script, words) => {
    const driver = await WhyDriver.in(world);
    await driver.submitEach(only('JobSet'), { script });
    const cause = {
      reason: 'PodFailed',
      message: containing(words),
      next: containing('kubectl describe'),
    };
    await driver.each((report) =>
      expect(report).toMatchObject({ state: 'failed', causes: [cause] }),
    );
  });
}
