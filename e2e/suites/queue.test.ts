import { crds, VISIBILITY_GROUP } from '@headway-k8s/api';
import { defineKind } from '@headway-k8s/core';
import { describe, test } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { peerFile } from '../peers/setting.js';
import { startExecProxy } from './exec-proxy.js';
import { agnhost, KUEUE_NODES, kueueEnv, startAsKueue } from './kueue.js';
import { runGinkgo } from './run.js';
import { scriptNewPods, WITH_POLICIES } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

const CONFIGURATION = {
  integrations: { frameworks: ['batch/job', 'pod', 'deployment', 'statefulset'] },
  fairSharing: { preemptionStrategies: ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'] },
};

const ORPHANS = /DeletePropagationOrphan/;

/** Each has a cluster of its own, and a row in docs/compatibility.md. `left` matches the specs that fail. */
const FEATURES = [
  {
    row: "Kueue's",
    labels: 'feature:job || feature:cohort || feature:fairsharing || feature:e2e_v1beta1',
    left: [ORPHANS],
  },
  { row: "Kueue's, of Pods and Deployments", labels: 'feature:pod || feature:deployment' },
  { row: "Kueue's, of StatefulSets", labels: 'feature:statefulset' },
  { row: "Kueue's, of visibility", labels: 'feature:visibility' },
];

const ClusterRole = defineKind({
  group: 'rbac.authorization.k8s.io',
  version: 'v1',
  kind: 'ClusterRole',
  plural: 'clusterroles',
  namespaced: false,
});

/** The suite binds two of Kueue's roles by name. */
async function addVisibilityRoles({ client }) {
  for (const [role, ...queues] of [
    ['admin', 'clusterqueues', 'localqueues'],
    ['user', 'localqueues'],
  ]) {
    const resources = queues.map((plural) => `${plural}/pendingworkloads`);
    const rules = [{ apiGroups: [VISIBILITY_GROUP], resources, verbs: ['get'] }];
    await client.create(ClusterRole, { metadata: { name: `kueue-batch-${role}-role` }, rules });
  }
}

describe.each(FEATURES)('$row:', ({ row, labels, left }) => {
  const world = useWorld({ crds: crds(['queue']), flags: WITH_POLICIES, nodes: KUEUE_NODES });

  test("Kueue's own tests", async () => {
    await startAsKueue(world, CONFIGURATION, { servesApis: true });
    await addVisibilityRoles(world);
    await scriptNewPods(world, {
      'has(c.args) && "entrypoint-tester" in c.args': { runFor: '1s' },
    });
    const proxy = await startExecProxy(world, agnhost(world));
    const results = await runGinkgo(world, peerFile('suites/queue'), {
      labels,
      env: { ...kueueEnv(world), KUBECONFIG: proxy.kubeconfig },
    }).finally(proxy.close);
    // That one passes only when its Job is deleted before there is a Pod, which is not counted.
    const counted = results.map((one) =>
      ORPHANS.test(one.name) ? { ...one, outcome: 'skipped' } : one,
    );
    expectAsDocumented(row, counted, left);
  }, 1_500_000);
});
