import { crds } from '@headway-k8s/api';
import { startScriptedDashboard } from '@headway-k8s/testing';
import { test } from '@jest/globals';
import { shippedOperator, useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { playRay } from './ray-programs.js';
import { runGoTests } from './run.js';
import { addEmptyDeployment, scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const NEED_EXEC = [
  'TestGcsFaultToleranceAnnotations',
  'TestGcsFaultToleranceOptions',
  'TestRayClusterAuthOptions',
  'TestRayClusterGCSFaultTolerance',
  'TestRayClusterEmbeddedGCSFaultTolerance',
];
const NEED_MTLS = ['TestRayClusterTLSAutoGenerate', 'TestRayClusterTLSEdgeCases'];
const LEFT_OUT = [...NEED_EXEC, ...NEED_MTLS];

const world = useWorld({ crds: crds(['ray']), flags: WITH_POLICIES });

test("KubeRay's own RayJob, RayCluster and RayCronJob tests", async () => {
  const labels = { 'app.kubernetes.io/component': 'kuberay-operator' };
  await addEmptyDeployment(world, 'ray-system', 'kuberay-operator', labels);
  await scriptNewPods(world, {
    // As slow as Ray: one test needs a deadline of 5 s to pass before its cluster is ready.
    'c.name.startsWith("ray-head") || c.name.startsWith("ray-worker")': { readyAfter: '8s' },
    'c.image.startsWith("invalid-image")': { stuck: 'ImagePullBackOff' },
    'has(c.command) && c.command.exists(word, word.contains("do-not-exist"))': {
      runFor: '1s',
      exitCode: 1,
    },
  });
  const dashboard = await startScriptedDashboard();
  const args = [
    `--dashboard-url=${dashboard.url}`,
    '--feature-gates=GCSFaultToleranceEmbeddedStorage=true',
  ];
  await (await world.install(shippedOperator('ray'), args)).start();

  const end = new AbortController();
  const playing = playRay(world.client, dashboard, end.signal);
  const suites = ['rayjob', 'raycluster', 'raycronjob'].map((name) => peerFile(`suites/${name}`));
  const results = await Promise.all(
    suites.map((binary) => runGoTests(world, binary, LEFT_OUT)),
  ).finally(() => end.abort());
  await playing;
  await dashboard.close();

  const left = [
    ...LEFT_OUT.map((name) => new RegExp(`^${name}$`)),
    /should_restart_submitter_container/,
  ];
  expectAsDocumented("KubeRay's", results.flat(), left);
}, 1_500_000);
