import { expect } from '@jest/globals';
import { defineKind } from '@headway-k8s/core';
import { eventually } from '../harness/index.js';

const [Policy, Binding] = [
  ['ValidatingAdmissionPolicy', 'validatingadmissionpolicies'],
  ['ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings'],
].map(([kind, plural]) =>
  defineKind({
    group: 'admissionregistration.k8s.io',
    version: 'v1',
    kind,
    plural,
    namespaced: false,
  }),
);

/** Has the API server refuse updates for which `expression` is false. Gives the way to lift that. */
export async function forbid(
  { world, namespace },
  { group, plural },
  expression,
  message,
  probe,
  operation = 'UPDATE',
) {
  const metadata = { name: namespace };
  const rule = {
    apiGroups: [group],
    apiVersions: ['*'],
    operations: [operation],
    resources: [plural, `${plural}/status`],
  };
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  await world.client.create(Policy, {
    metadata,
    spec: {
      matchConstraints: { namespaceSelector, resourceRules: [rule] },
      validations: [{ expression, message }],
    },
  });
  await world.client.create(Binding, {
    metadata,
    spec: { policyName: namespace, validationActions: ['Deny'] },
  });
  await eventually(() => expect(probe()).rejects.toThrow(message));
  return () => world.client.delete(Binding, metadata);
}
