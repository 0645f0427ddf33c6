import { expect, test } from '@jest/globals';
import { defineKind } from '@headway-k8s/core';
import { eventually, type World } from '../harness/index.js';
import { startJob } from './scene.js';

const Webhooks = defineKind({
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  kind: 'ValidatingWebhookConfiguration',
  plural: 'validatingwebhookconfigurations',
  namespaced: false,
});

const INVALID = [
  [
    'PyTorchJob',
    'no framework container',
    { main: { name: 'other' } },
    'spec.pytorchReplicaSpecs.Master.template.spec.containers',
  ],
  [
    'PyTorchJob',
    'two masters',
    { types: { Master: 2 } },
    'spec.pytorchReplicaSpecs.Master.replicas',
  ],
  [
    'TFJob',
    'a chief and a master',
    { types: { Chief: 1, Master: 1 } },
    'spec.tfReplicaSpecs.Master',
  ],
  ['TFJob', 'parameter servers alone', { types: { PS: 1 } }, 'spec.tfReplicaSpecs.Worker'],
  [
    'XGBoostJob',
    'an unknown replica type',
    { types: { Master: 1, Helper: 1 } },
    'spec.xgbReplicaSpecs.Helper',
  ],
  [
    'JAXJob',
    'a name too long for its eleventh Service',
    { name: 'a'.repeat(54), types: { Worker: 11 } },
    'metadata.name',
  ],
  ['JAXJob', 'two billion workers', { types: { Worker: 2_000_000_000 } }, 'spec.jaxReplicaSpecs'],
  ['MPIJob', 'no launcher', { types: { Worker: 1 } }, 'spec.mpiReplicaSpecs.Launcher'],
  [
    'MXJob',
    'no image',
    { main: { image: undefined } },
    'spec.mxReplicaSpecs.Scheduler.template.spec.containers[0].image',
  ],
  [
    'PaddleJob',
    'a gang larger than itself',
    { runPolicy: { schedulingPolicy: { minAvailable: 3 } } },
    'spec.runPolicy.schedulingPolicy.minAvailable',
  ],
];

export function admission(world: World) {
  test.concurrent.each(INVALID)(
    'a %s with %s is refused with the path',
    async (kindName, _fault, options, path) => {
      await expect(
        startJob(world, kindName, { ...options, namespace: 'default' }),
      ).rejects.toMatchObject({ code: 403, message: expect.stringContaining(`${path}: `) });
    },
  );

  test.concurrent('managedBy must be known, and cannot be changed', async () => {
    await expect(
      startJob(world, 'PyTorchJob', {
        namespace: 'default',
        runPolicy: { managedBy: 'example.com/other' },
      }),
    ).rejects.toThrow('spec.runPolicy.managedBy');
    const job = await startJob(world, 'PyTorchJob', { runPolicy: { suspend: true } });
    await expect(
      job.edit({ runPolicy: { managedBy: 'kueue.x-k8s.io/multikueue' } }),
    ).rejects.toThrow('cannot be changed');
  });

  test.concurrent('without the webhooks, an invalid job fails visibly, and a bad edit costs a running job nothing', async () => {
    const { metadata, webhooks } = await world.read(Webhooks, {
      name: 'headway-training-operator',
    });
    const namespaceSelector = {
      matchExpressions: [{ key: 'unchecked', operator: 'DoesNotExist' }],
    };
    await world.client.patch(Webhooks, metadata, {
      webhooks: webhooks.map((webhook) => ({ ...webhook, namespaceSelector })),
    });
    const namespace = await world.namespace({ unchecked: 'true' });

    await Promise.all(
      INVALID.map(async ([kindName, , options, path], index) => {
        const job = await eventually(() =>
          startJob(world, kindName, { name: `job-${index}`, ...options, namespace }),
        );
        const { completionTime } = await job.becomes('Failed', `${path}: `);
        expect([completionTime, await job.pods()]).toEqual([expect.any(String), []]);
      }),
    );

    const job = await startJob(world, 'JAXJob', { namespace });
    await job.isRunning();
    const pods = await job.pods();
    await job.edit({ jaxReplicaSpecs: { Helper: { replicas: 1 } } });
    await job.waitsFor('InvalidSpec', 'spec.jaxReplicaSpecs.Helper');
    await job.edit({ jaxReplicaSpecs: { Helper: null } });
    await job.stopsWaiting();
    expect((await job.pods()).map(({ metadata }) => metadata.uid)).toEqual(
      pods.map(({ metadata }) => metadata.uid),
    );
  });
}
