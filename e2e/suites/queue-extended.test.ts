// Kueue's tests of its integrations, against our queue over our own operators.
import { DEFAULT_RUNTIMES } from '@headway-k8s/api';
import { describe, test } from '@jest/globals';
import { peerFile } from '../peers/setting.js';
import { startExecProxy } from './exec-proxy.js';
import { KUEUE_NODES, kueueEnv, useFeatureWorld, WITH_LWS } from './kueue.js';
import { runGinkgo } from './run.js';
import { curl } from './serve-programs.js';
import { scriptNewPods } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const EXITS_AT_ONCE = 'has(c.args) && "entrypoint-tester" in c.args';

/**
 * Each has a cluster of its own, and a row in docs/compatibility.md. `label` picks its specs,
 * and `left` matches each spec that is left out.
 */
const FEATURES = [
  {
    row: "Kueue's, of Ray",
    label: 'feature:kuberay',
    operators: ['ray'],
    frameworks: ['ray.io/rayjob', 'ray.io/raycluster', 'ray.io/rayservice'],
    deployments: [['default', 'kuberay-operator']],
    scripts: { 'c.name == "rayjob-submitter"': { runFor: '15s' } },
    env: { KUBERAY_RAY_IMAGE: 'ray', E2E_TEST_REDIS_IMAGE: 'redis' },
    left: [
      /a rayjob with InTreeAutoscaling/,
      /a rayjob with multi scale-up steps/,
      /a rayservice with InTreeAutoscaling/,
      /worker groups independently/,
      /the Redis cleanup Job/,
    ],
  },
  {
    row: "Kueue's, of MPIJobs",
    label: 'feature:mpijob',
    operators: ['training'],
    frameworks: ['kubeflow.org/mpijob'],
    deployments: [['mpi-operator', 'mpi-operator']],
    scripts: { [EXITS_AT_ONCE]: { runFor: '3s' } },
  },
  {
    row: "Kueue's, of TrainJobs",
    label: 'feature:trainjob',
    operators: ['jobset', 'training'],
    frameworks: ['jobset.x-k8s.io/jobset', 'trainer.kubeflow.org/trainjob'],
    deployments: [
      ['jobset-system', 'jobset-controller-manager'],
      ['kubeflow-system', 'kubeflow-trainer-controller-manager'],
    ],
    scripts: { [EXITS_AT_ONCE]: { runFor: '1s' } },
    runtimes: DEFAULT_RUNTIMES,
  },
  { row: "Kueue's, of LeaderWorkerSets", label: 'feature:leaderworkerset', ...WITH_LWS },
];

describe.each(FEATURES)('$label', ({ row, label, scripts = {}, env, left = [], ...feature }) => {
  const world = useFeatureWorld(feature, KUEUE_NODES, ['batch/job']);

  test("Kueue's own tests", async () => {
    await scriptNewPods(world, scripts);
    // Each of these would wait five minutes before it failed.
    const skipped = left.map(({ source }) => source);
    const proxy = await startExecProxy(world, curl(world));
    const results = await runGinkgo(world, peerFile('suites/queue-extended'), {
      labels: label,
      skip: skipped.join('|'),
      env: { ...kueueEnv(world), KUBECONFIG: proxy.kubeconfig, ...env },
    }).finally(proxy.close);
    expectAsDocumented(
      row,
      [...results, ...skipped.map((name) => ({ name, outcome: 'skipped' }))],
      left,
    );
  }, 1_500_000);
});
