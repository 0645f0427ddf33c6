import { crds } from '@headway-k8s/api';
import { test } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { GATEWAY_CRDS } from '../ray/gateway.fixture.js';
import { startExecProxy } from './exec-proxy.js';
import { runGoTests } from './run.js';
import { curl, playServe } from './serve-programs.js';
import { scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const NEED_LOCUST = [
  'TestStaticRayService',
  'TestAutoscalingRayService',
  'TestRayServiceZeroDowntimeUpgrade',
  'TestRayServiceGCSFaultTolerance',
  'TestRayServiceIncrementalUpgradeWithLocust',
  'TestRayServiceIncrementalUpgradeRollbackMatrixWithLocust',
];
const NEEDS_IPTABLES = 'TestOldHeadPodFailDuringUpgrade';
const LEFT_OUT = [...NEED_LOCUST, NEEDS_IPTABLES];
const EXPECTS_A_NEW_GENERATION = 'TestRayServiceInitializingTimeoutTerminalFailure';
const EXPECTS_NO_NEW_ANNOTATION = 'TestUpdateServeConfigAndRayClusterSpecWithUpgradeDisabled';

const world = useWorld({
  operators: ['ray'],
  crds: [...crds(['ray']), ...GATEWAY_CRDS],
  flags: WITH_POLICIES,
  followsSubmitters: false,
});

test("KubeRay's own RayService tests", async () => {
  peerFile('suites/testdata');
  await scriptNewPods(world, {
    // The tests look for an upgrade while it is in progress.
    'c.name.startsWith("ray-head") || c.name.startsWith("ray-worker")': { readyAfter: '4s' },
    'c.image.startsWith("invalid-image")': { stuck: 'ImagePullBackOff' },
  });
  const proxy = await startExecProxy(world, curl(world));
  const end = new AbortController();
  const playing = playServe(world, end.signal);
  const suites = ['rayservice', 'rayincremental'].map((name) => peerFile(`suites/${name}`));
  const results = await Promise.all(
    suites.map((binary) => runGoTests(world, binary, LEFT_OUT, { KUBECONFIG: proxy.kubeconfig })),
  ).finally(() => end.abort());
  await playing;
  proxy.close();

  const left = [...LEFT_OUT, EXPECTS_A_NEW_GENERATION, EXPECTS_NO_NEW_ANNOTATION].map(
    (name) => new RegExp(`^${name}$`),
  );
  expectAsDocumented("KubeRay's, of RayService", results.flat(), left);
}, 1_500_000);
