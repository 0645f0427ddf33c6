import { beforeAll, test } from '@jest/globals';
import { ClusterTrainingRuntime, DEFAULT_RUNTIMES } from '@headway-k8s/api';
import { useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { runGinkgo } from './run.js';
import { scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const world = useWorld({ operators: ['jobset', 'training'], flags: WITH_POLICIES });

/** Trainer's examples have this one, which is no default. */
const FLUX = {
  metadata: { name: 'flux-distributed' },
  spec: { ...DEFAULT_RUNTIMES[0].spec, mlPolicy: { flux: {} } },
};

const runs = (word: string) => `has(c.command) && "${word}" in c.command`;

beforeAll(async () => {
  for (const runtime of [...DEFAULT_RUNTIMES, FLUX])
    await world.client.create(ClusterTrainingRuntime, runtime);
  await scriptNewPods(world, {
    // The tests look for a Pod that has been made and is not ready, as while its image is pulled.
    [`c.name == "node" && (!has(c.command) || ${runs('flux')} || ${runs('mpirun')} || ${runs('python3')})`]:
      { pullFor: '10s', runFor: '2s' },
  });
});

test("Trainer's own suite", async () => {
  const results = await runGinkgo(world, peerFile('suites/trainer'), {
    skip: 'runtime status server',
  });
  const progress = { name: 'runtime status server', outcome: 'skipped' };
  expectAsDocumented("Trainer's", [...results, progress], [/runtime status server/]);
}, 1_500_000);
