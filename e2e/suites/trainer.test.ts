import { beforeAll, test } from '@jest/globals';
import { ClusterTrainingRuntime, crds, DEFAULT_RUNTIMES } from '@headway-k8s/api';
import { shippedOperator, useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { runGinkgo } from './run.js';
import { addEmptyDeployment, scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const world = useWorld({
  operators: ['jobset', 'training'],
  crds: crds(['jobset', 'training', 'queue']),
  flags: WITH_POLICIES,
  nodes: ['on-demand', 'spot'].map((name) => ({ name, labels: { 'instance-type': name } })),
});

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
    'has(c.args) && "entrypoint-tester" in c.args': { runFor: '1s' },
  });
});

test("Trainer's own suite", async () => {
  const results = await runGinkgo(world, peerFile('suites/trainer'), {
    skip: 'runtime status server',
  });
  const progress = { name: 'runtime status server', outcome: 'skipped' };
  expectAsDocumented("Trainer's", [...results, progress], [/runtime status server/]);
}, 1_500_000);

test("Kueue's own TrainJob tests", async () => {
  await addEmptyDeployment(world, 'kueue-system', 'kueue-controller-manager');
  await addEmptyDeployment(world, 'jobset-system', 'jobset-controller-manager');
  await addEmptyDeployment(world, 'kubeflow-system', 'kubeflow-trainer-controller-manager');
  // It waits for a renewal of Kueue's Lease.
  const args = ['--leader-elect=true', '--leader-election-namespace=kueue-system'];
  await (await world.install(shippedOperator('queue'), args)).start();
  const results = await runGinkgo(world, peerFile('suites/queue-extended'), {
    labels: 'feature:trainjob',
    env: { E2E_TEST_AGNHOST_IMAGE: 'agnhost', PROJECT_DIR: world.cluster.kubeconfig },
  });
  expectAsDocumented("Kueue's, of TrainJobs", results);
}, 1_500_000);
