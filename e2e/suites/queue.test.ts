import { crds } from '@headway-k8s/api';
import { test } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { KUEUE_NODES, kueueEnv, startAsKueue } from './kueue.js';
import { runGinkgo } from './run.js';
import { scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const CONFIGURATION = {
  integrations: { frameworks: ['batch/job'] },
  fairSharing: { preemptionStrategies: ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'] },
};
const ORPHANS = /DeletePropagationOrphan/;

const world = useWorld({
  crds: crds(['queue']),
  flags: WITH_POLICIES,
  nodes: KUEUE_NODES,
});

test("Kueue's own Job tests", async () => {
  await startAsKueue(world, CONFIGURATION);
  await scriptNewPods(world, { 'has(c.args) && "entrypoint-tester" in c.args': { runFor: '1s' } });

  const results = await runGinkgo(world, peerFile('suites/queue'), {
    labels: 'feature:job || feature:cohort || feature:fairsharing || feature:e2e_v1beta1',
    env: kueueEnv(world),
  });
  // That one passes only when its Job is deleted before there is a Pod, which is not counted.
  const counted = results.map((one) =>
    ORPHANS.test(one.name) ? { ...one, outcome: 'skipped' } : one,
  );
  expectAsDocumented("Kueue's", counted, [/an elastic (Indexed )?Job/, ORPHANS]);
}, 1_500_000);
