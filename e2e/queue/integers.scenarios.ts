// An int64 that no JavaScript number holds. It is written and read as text, by kubectl.
import { writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { scratchFile } from '../core/programs.js';
import { FRAMEWORKS, ROOM } from '../harness/frameworks.js';
import { KINDS } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

const GRACE = '9007199254740993';
const TOLERATED = '9223372036854775806';

export function integerScenarios(world) {
  const kinds = ['Job', 'JobSet', 'PyTorchJob', 'RayJob'];
  test.concurrent.each(FRAMEWORKS.filter(({ kind }) => kinds.includes(kind)))(
    "the long integers of a queued $kind reach its Pod and its Workload's versions unchanged",
    async ({ kind, make }) => {
      const team = await Team.create(world, { spot: ROOM, reserved: 0 });
      const toleration = { key: 'own', operator: 'Exists', effect: 'NoExecute' };
      const tolerations = [{ ...toleration, tolerationSeconds: 'TOLERATED' }];
      const manifest = make('long', {
        spec: { terminationGracePeriodSeconds: 'GRACE', tolerations },
      });
      const { group, version, plural } = KINDS[kind];
      const { namespace } = team;
      const file = scratchFile(world, 'job.json');
      const text = JSON.stringify({ apiVersion: `${group}/${version}`, ...manifest });
      writeFileSync(file, text.replaceAll('"GRACE"', GRACE).replaceAll('"TOLERATED"', TOLERATED));
      await world.kubectl('create', '-n', namespace, '-f', file);
      await team.runs(await world.read(KINDS[kind], { namespace, name: 'long' }), 'spot');

      const workloads = ['v1beta2', 'v1beta1'].map((one) => [
        `apis/kueue.x-k8s.io/${one}`,
        'workloads',
      ]);
      for (const [api, resource] of [
        [`apis/${group}/${version}`, plural],
        ['api/v1', 'pods'],
        ...workloads,
      ]) {
        const stored = await world.kubectl(
          'get',
          '--raw',
          `/${api}/namespaces/${namespace}/${resource}`,
        );
        expect([resource, new Set(stored.match(/(?<=Seconds":)\d{16,}/g))]).toEqual([
          resource,
          new Set([GRACE, TOLERATED]),
        ]);
      }
    },
  );
}
