import { crds } from '@headway-k8s/api';
import { test } from '@jest/globals';
import { shippedOperator, useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { fileFlag } from '../stalls/stalls.fixture.js';
import { runGinkgo } from './run.js';
import { addEmptyDeployment, scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const CONFIGURATION = {
  apiVersion: 'config.kueue.x-k8s.io/v1beta2',
  kind: 'Configuration',
  integrations: { frameworks: ['batch/job'] },
  fairSharing: { preemptionStrategies: ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'] },
};
const ORPHANS = /DeletePropagationOrphan/;

const world = useWorld({
  crds: crds(['queue']),
  flags: WITH_POLICIES,
  nodes: ['on-demand', 'spot'].map((name) => ({ name, labels: { 'instance-type': name } })),
});

test("Kueue's own Job tests", async () => {
  await addEmptyDeployment(world, 'kueue-system', 'kueue-controller-manager');
  // It waits for a renewal of Kueue's Lease.
  const args = [
    '--leader-elect=true',
    '--leader-election-namespace=kueue-system',
    fileFlag(world, 'config', 'queue.yaml', CONFIGURATION),
  ];
  await (await world.install(shippedOperator('queue'), args)).start();
  await scriptNewPods(world, { 'has(c.args) && "entrypoint-tester" in c.args': { runFor: '1s' } });

  const results = await runGinkgo(world, peerFile('suites/queue'), {
    labels: 'feature:job || feature:cohort || feature:fairsharing || feature:e2e_v1beta1',
    env: { E2E_TEST_AGNHOST_IMAGE: 'agnhost', PROJECT_DIR: world.cluster.kubeconfig },
  });
  // That one passes only when its Job is deleted before there is a Pod, which is not counted.
  const counted = results.map((one) =>
    ORPHANS.test(one.name) ? { ...one, outcome: 'skipped' } : one,
  );
  expectAsDocumented("Kueue's", counted, [/an elastic (Indexed )?Job/, ORPHANS]);
}, 1_500_000);
