// What upstream's suites expect of a cluster, and no operator provides.
import { defineKind, Namespace, Pod } from '@headway-k8s/core';
import { eventually, podScript, type PodScript } from '@headway-k8s/testing';
import type { World } from '../harness/world.js';

const kindOf = (group: string, version: string, kind: string, plural: string, namespaced = false) =>
  defineKind({ group, version, kind, plural, namespaced });
const Deployment = kindOf('apps', 'v1', 'Deployment', 'deployments', true);
const ADMISSION = ['admissionregistration.k8s.io', 'v1beta1'] as const;
const Policy = kindOf(...ADMISSION, 'MutatingAdmissionPolicy', 'mutatingadmissionpolicies');
const Binding = kindOf(
  ...ADMISSION,
  'MutatingAdmissionPolicyBinding',
  'mutatingadmissionpolicybindings',
);

/** A suite looks for upstream's Deployment. One with no Pods counts as available, and is no rival. */
export async function addEmptyDeployment(
  { client }: World,
  namespace: string,
  name: string,
  labels = {},
) {
  const metadata = { name: namespace };
  if (!(await client.get(Namespace, metadata))) await client.create(Namespace, { metadata });
  const template = {
    metadata: { labels: { name } },
    spec: { containers: [{ name, image: 'none' }] },
  };
  const spec = { replicas: 0, selector: { matchLabels: { name } }, template };
  await client.create(Deployment, { metadata: { namespace, name, labels }, spec });
}

/** The cluster's `flags` for `scriptNewPods`. */
export const WITH_POLICIES = {
  'kube-apiserver': [
    '--feature-gates=MutatingAdmissionPolicy=true',
    `--runtime-config=${ADMISSION.join('/')}=true`,
  ],
};

/** Gives each simulated Pod, as it is made, the scripts whose CEL condition a container `c` meets. */
export async function scriptNewPods({ client }: World, scripts: Record<string, PodScript>) {
  const rules = [...Object.entries(scripts), ['c.name == "probe"', { runFor: '0s' }]];
  const mutations = rules.map(([condition, script]) => {
    const change = `Object{metadata: Object.metadata{annotations: ${JSON.stringify(podScript(script))}}}`;
    const expression = `object.spec.containers.exists(c, ${condition}) ? ${change} : Object{}`;
    return { patchType: 'ApplyConfiguration', applyConfiguration: { expression } };
  });
  const pods = {
    apiGroups: [''],
    apiVersions: ['v1'],
    resources: ['pods'],
    operations: ['CREATE'],
  };
  const metadata = { name: 'scripts' };
  const spec = {
    matchConstraints: { resourceRules: [pods] },
    reinvocationPolicy: 'Never',
    mutations,
  };
  await client.create(Policy, { metadata, spec });
  await client.create(Binding, { metadata, spec: { policyName: metadata.name } });

  const probe = {
    metadata: { namespace: 'default', generateName: 'probe-' },
    spec: { containers: [{ name: 'probe', image: 'none' }] },
  };
  await eventually(async () => {
    const made = await client.create(Pod, probe);
    await client.delete(Pod, made.metadata);
    if (!made.metadata.annotations) throw new Error('the policy is not in force yet');
  });
}
