import { JobSet } from '@headway-k8s/api';
import { defineKind } from '@headway-k8s/core';
import { expect } from '@jest/globals';
import { eventually } from '../harness/index.js';
import { replicated } from './manifests.js';

const ADMISSION = 'admissionregistration.k8s.io';
const kind = (group, name, plural, namespaced = false) =>
  defineKind({ group, version: 'v1', kind: name, plural, namespaced });

export const AdmissionPolicy = kind(
  ADMISSION,
  'ValidatingAdmissionPolicy',
  'validatingadmissionpolicies',
);
export const AdmissionPolicyBinding = kind(
  ADMISSION,
  'ValidatingAdmissionPolicyBinding',
  'validatingadmissionpolicybindings',
);

export async function removeWebhooks(client) {
  for (const type of ['Mutating', 'Validating']) {
    const name = `${type}WebhookConfiguration`;
    await client.delete(kind(ADMISSION, name, `${name.toLowerCase()}s`), {
      name: 'headway-jobset-operator',
    });
  }
  // The API server learns of it by a watch.
  const metadata = { namespace: 'default', name: 'probe' };
  await eventually(async () => {
    const spec = { replicatedJobs: [replicated('a')], managedBy: 'invalid' };
    const { spec: stored } = await client.create(JobSet, { metadata, spec }, { dryRun: true });
    expect(stored.replicatedJobs[0].template.spec.completionMode).toBeUndefined();
  });
}
