import { describe, expect, test } from '@jest/globals';
import { apiVersionOf } from '@headway-k8s/core';
import { consistently } from '../harness/index.js';
import { FRAMEWORKS, ROOM } from '../harness/frameworks.js';
import { KINDS } from '../harness/manifests.js';
import { run } from '../harness/run.js';
import { Team } from '../harness/team.js';

const WAYS = [
  ['apply', '--validate=false'],
  ['apply', '--validate=false', '--server-side', '--force-conflicts'],
];
/** The training kinds share their code, and Sweep's controller is the test's own. */
const COVERED = ['Job', 'JobSet', 'PyTorchJob', 'RayCluster', 'RayJob'];

export function reapplyScenarios(world) {
  const kubectl = (args, manifest) => {
    const { kubectl = 'kubectl', kubeconfig } = world.cluster;
    return run(kubectl, [`--kubeconfig=${kubeconfig}`, ...args, '-f', '-'], {
      input: JSON.stringify(manifest),
    });
  };

  describe.each(FRAMEWORKS.filter(({ kind }) => COVERED.includes(kind)))(
    'a running $kind',
    ({ kind, make, suspension, isSuspended }) => {
      test.concurrent('is not restarted when its manifest is applied again', async () => {
        const team = await Team.create(world, { spot: ROOM });
        const written = make('applied', {
          spec: { tolerations: [{ key: 'own', operator: 'Exists' }] },
        });
        const plain = {
          ...written,
          apiVersion: apiVersionOf(KINDS[kind]),
          metadata: { ...written.metadata, namespace: team.namespace },
        };
        const suspended = { ...plain, spec: { ...plain.spec, ...suspension(true).spec } };
        await kubectl(WAYS[0], suspended);
        const created = await team.read(plain);
        const [pod] = await team.runs(created, 'spot');
        const workload = await team.workloadOf(created);
        const versions = await team.record(KINDS[kind]);

        for (const way of WAYS)
          for (const manifest of [suspended, plain]) await kubectl(way, manifest);
        await consistently(async () => {
          const pods = await team.podsOf(created);
          expect(pods.map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp])).toEqual([
            [pod.metadata.uid, undefined],
          ]);
        });
        expect((await versions.stop()).filter(({ object }) => isSuspended(object))).toEqual([]);
        expect((await team.workloadOf(created)).metadata.uid).toBe(workload.metadata.uid);
        const spec = JSON.stringify((await team.read(created)).spec);
        expect(spec).toContain('"pool":"spot"');
        expect(spec).toContain('"key":"spot"');

        // The queue can still stop it, though a manifest owns the field.
        await team.setActive(created, false);
        await team.waits(created, 'Deactivated');
        expect(isSuspended(await team.read(created))).toBe(true);
      });
    },
  );
}
