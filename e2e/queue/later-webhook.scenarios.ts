import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { Job } from '@headway-k8s/core';
import { CONFIGURATIONS, createAuthority, issueCertificate } from '@headway-k8s/core/internal';
import { eventually, localConcurrentTest, type World } from '../harness/index.js';
import { job, QUEUE_LABEL } from '../harness/manifests.js';

const [MutatingWebhooks] = CONFIGURATIONS;
const base64 = (text) => Buffer.from(text).toString('base64');

/** Gives every Job in the namespace a queue. Webhooks are called in the order of their names. */
async function labelLast(world: World, namespace: string) {
  const authority = await createAuthority({ commonName: 'ca', days: 1 });
  const leaf = { commonName: 'labeller', days: 1, hosts: ['127.0.0.1'] };
  const server = createServer(await issueCertificate(authority, leaf), async (call, reply) => {
    const { request, ...review } = await json(call);
    const label = { op: 'add', path: '/metadata/labels', value: { [QUEUE_LABEL]: 'main' } };
    const patch = base64(JSON.stringify([label]));
    const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
    reply.end(JSON.stringify({ ...review, response }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${server.address().port}`;
  const rule = { apiGroups: ['batch'], apiVersions: ['v1'], resources: ['jobs'] };
  await world.client.create(MutatingWebhooks, {
    metadata: { name: 'last' },
    webhooks: [
      {
        name: 'labeller.example.com',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { url, caBundle: base64(authority.cert) },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        rules: [{ ...rule, operations: ['CREATE'] }],
      },
    ],
  });
  return () => server.close().closeAllConnections();
}

export function laterWebhookScenarios(world: World) {
  localConcurrentTest('a job that a later webhook gives a queue is held', async () => {
    const namespace = await world.namespace();
    const manifest = job('late', { queue: '', metadata: { namespace } });
    const close = await labelLast(world, namespace);
    const stored = await eventually(async () => {
      const reply = await world.client.create(Job, manifest, { dryRun: true });
      expect(reply.metadata.labels[QUEUE_LABEL]).toBe('main');
      return reply;
    }).finally(close);
    expect(stored.spec.suspend).toBe(true);
  });
}
