// A job that plainly cannot start preempts nobody. The operator has only the rights that it ships with.
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { WorkloadPriorityClass } from '@headway-k8s/api';
import {
  ConfigMap,
  defineKind,
  PersistentVolumeClaim,
  Secret,
  ServiceAccount,
} from '@headway-k8s/core';
import { objectsIn } from '../deploy/helm.js';
import { eventually, localTest } from '../harness/index.js';
import { job } from '../harness/manifests.js';
import { conditionsOf, Team } from '../harness/team.js';

const CLAIM = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
const POLICY_PLURALS = {
  ValidatingAdmissionPolicy: 'validatingadmissionpolicies',
  ValidatingAdmissionPolicyBinding: 'validatingadmissionpolicybindings',
};

export function referenceScenarios(world) {
  test.concurrent.each([
    ['Secret', Secret, { volumes: [{ name: 'v', secret: { secretName: 'needed' } }] }, {}],
    [
      'ConfigMap',
      ConfigMap,
      { volumes: [{ name: 'v', configMap: { name: 'needed', items: [{ key: 'k', path: 'p' }] } }] },
      { data: { k: '' } },
    ],
    [
      'claim',
      PersistentVolumeClaim,
      { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'needed' } }] },
      { spec: CLAIM },
    ],
    ['ServiceAccount', ServiceAccount, { serviceAccountName: 'needed' }, {}],
  ])('a job preempts nobody until its %s exists', async (_, kind, spec, fields) => {
    const preemption = { withinClusterQueue: 'LowerPriority' };
    const team = await Team.create(world, { reserved: 1 }, { preemption });
    const { namespace } = team;
    await world.client.create(WorkloadPriorityClass, { metadata: { name: namespace }, value: 1 });
    const low = await team.submit(job('low'));
    await team.runs(low);

    const labels = { 'kueue.x-k8s.io/priority-class': namespace };
    const urgent = await team.submit(job('urgent', { labels, spec }));
    expect(await team.waits(urgent, 'PreemptorCannotStart')).toContain(
      `${kind.kind} ${namespace}/needed does not exist`,
    );
    expect(conditionsOf(await team.workloadOf(low)).Evicted).toBeUndefined();

    // This would be a conflict if the operator's dry run had stored anything.
    await world.client.create(kind, { metadata: { name: 'needed', namespace }, ...fields });
    await team.workloadOf(urgent, { Admitted: 'True/Admitted' });
    await eventually(async () =>
      expect(conditionsOf(await team.workloadOf(low))).toMatchObject({
        Evicted: 'True/Preempted',
        'headway.dev/PreemptionHistory': 'True/Preempted',
      }),
    );
  });

  localTest.concurrent(
    "the shipped policy limits the operator's right to create Secrets to dry runs",
    async () => {
      const manifests = new URL(
        '../../packages/queue-operator/manifests/operator.yaml',
        import.meta.url,
      );
      for (const manifest of objectsIn(readFileSync(manifests, 'utf8'))) {
        const plural = POLICY_PLURALS[manifest.kind];
        const group = 'admissionregistration.k8s.io';
        if (plural)
          await world.client.create(
            defineKind({ group, version: 'v1', kind: manifest.kind, plural, namespaced: false }),
            manifest,
          );
      }
      const [namespace, home] = await Promise.all([world.namespace(), world.namespace()]);
      const create = async (where, query = '', account = 'headway-queue-operator') => {
        const { status, body } = await world.client.send({
          method: 'POST',
          path: `/api/v1/namespaces/${where}/secrets${query}`,
          headers: {
            'Content-Type': 'application/json',
            'Impersonate-User': `system:serviceaccount:${home}:${account}`,
            'Impersonate-Group': 'system:masters',
          },
          body: JSON.stringify({ metadata: { generateName: 'try-' } }),
          signal: AbortSignal.timeout(30_000),
        });
        return [status, await text(body)];
      };
      await eventually(async () =>
        expect(await create(namespace)).toEqual([
          403,
          expect.stringContaining('only as a dry run'),
        ]),
      );
      const allowed = [
        create(namespace, '?dryRun=All'),
        create(home),
        create(namespace, '', 'other'),
      ];
      expect((await Promise.all(allowed)).map(([status]) => status)).toEqual([201, 201, 201]);
    },
  );
}
