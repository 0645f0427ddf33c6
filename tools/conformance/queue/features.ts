// The samples of gated Pods, elastic jobs, provisioning and topology.
import assert from 'node:assert/strict';
import { Node, Pod, timestamp } from '@headway-k8s/core';
import { same } from '../compare.js';
import { patiently, submit } from '../ray/submit.js';
import type { Play } from '../suite.js';
import { untilRunning } from './field.js';
import { ensure, referencesOf } from './needs.js';
import { apart, kindOf } from './objects.js';
import { RACK, type Feature } from './samples.js';

export const ProvisioningRequest = kindOf({
  apiVersion: 'autoscaling.x-k8s.io/v1',
  kind: 'ProvisioningRequest',
});

/** Answers as the cluster autoscaler. */
async function provision({ client }, namespace: string) {
  const { metadata } = await patiently(async () => {
    const [request] = (await client.list(ProvisioningRequest, { namespace })).items;
    assert.ok(request, 'there is no ProvisioningRequest');
    return request;
  });
  const conditions = [
    {
      type: 'Provisioned',
      status: 'True',
      reason: 'Provisioned',
      message: '',
      lastTransitionTime: timestamp(Date.now()),
    },
  ];
  await client.patch(
    ProvisioningRequest,
    metadata,
    { status: { conditions } },
    { subresource: 'status' },
  );
}

export const playFeature =
  ({ setup, workloads = 1, isProvisioned, racks }: Feature): Play =>
  async (world, documents, _, readSample) => {
    const namespace = await submit(world, apart([...(await readSample(setup)), ...documents]));
    await ensure(world, namespace, referencesOf(namespace, documents));
    if (isProvisioned) await provision(world, namespace);
    await untilRunning(world, namespace, workloads);
    if (racks) {
      const { items } = await world.client.list(Pod, { namespace });
      const nodes = await Promise.all(
        items.map(({ spec }) =>
          world.read(Node, { name: spec.nodeSelector['kubernetes.io/hostname'] }),
        ),
      );
      same(
        'the number of its racks',
        new Set(nodes.map(({ metadata }) => metadata.labels[RACK])).size,
        racks,
      );
    }
    return { result: 'pass', detail: `${documents.at(-1).kind} ran under ${workloads} Workloads` };
  };
