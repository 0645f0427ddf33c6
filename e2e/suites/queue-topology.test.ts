// Kueue's tests of topology-aware scheduling, against our queue over our own operators.
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { DEFAULT_RUNTIMES } from '@headway-k8s/api';
import { describe, test } from '@jest/globals';
import { peerFile } from '../peers/setting.js';
import { kueueEnv, useFeatureWorld, WITH_LWS } from './kueue.js';
import { runGinkgo } from './run.js';
import { scriptNewPods } from './stand-ins.js';
import { expectAsDocumented } from './verdict.js';

/** Two blocks of two racks of two Nodes, under the names that the specs expect. */
const NODES = Array.from({ length: 8 }, (_, index) => ({
  name: `kind-worker${index > 0 ? index + 1 : ''}`,
  labels: {
    'instance-type': index > 0 ? 'spot' : 'on-demand',
    'cloud.provider.com/node-group': 'tas-group',
    'cloud.provider.com/topology-block': `b${1 + (index >> 2)}`,
    'cloud.provider.com/topology-rack': `r${1 + (index >> 1)}`,
  },
}));

const OF_KUBERNETES = ['batch/job', 'pod', 'statefulset'];

/** Each has a cluster of its own, and a row in docs/compatibility.md. `left` matches the specs that fail. */
const FEATURES = [
  { row: "Kueue's, of topology on one Node", suite: 'queue', labels: 'feature:tas' },
  { row: "Kueue's, of topology", suite: 'queue-tas-baseline', labels: '!feature:hotswap' },
  {
    row: "Kueue's, of failed Nodes",
    suite: 'queue-tas-baseline',
    labels: 'feature:hotswap',
    // The specs do not wait the minute that Kubernetes takes to remove the Pods of a deleted Node.
    flags: ['--force-delete-after=1s'],
    skip: 'NotReady and pods are Pending',
    left: [/NotReady/],
  },
  {
    row: "Kueue's, of topology with other operators",
    suite: 'queue-tas-extended',
    labels: '!feature:leaderworkerset && !feature:appwrapper',
    operators: ['jobset', 'training', 'ray'],
    frameworks: [
      'jobset.x-k8s.io/jobset',
      'kubeflow.org/mpijob',
      'kubeflow.org/pytorchjob',
      'ray.io/raycluster',
      'ray.io/rayjob',
      'trainer.kubeflow.org/trainjob',
    ],
    deployments: [
      ['default', 'kuberay-operator'],
      ['jobset-system', 'jobset-controller-manager'],
      ['kubeflow', 'training-operator'],
      ['kubeflow-system', 'kubeflow-trainer-controller-manager'],
      ['mpi-operator', 'mpi-operator'],
    ],
    runtimes: DEFAULT_RUNTIMES,
    left: [/pod-index-offset/, /an unknown replica/],
  },
  {
    row: "Kueue's, of topology with LeaderWorkerSets",
    suite: 'queue-tas-extended',
    labels: 'feature:leaderworkerset',
    left: [/doesn't have grouping annotation/],
    ...WITH_LWS,
  },
];

/** The specs stop and start a Node's kubelet with `docker`, and then set its condition themselves. */
function pathWithIdleDocker({ cluster }) {
  writeFileSync(join(cluster.privateDirectory, 'docker'), '#!/bin/sh\n', { mode: 0o700 });
  return [cluster.privateDirectory, process.env.PATH].join(delimiter);
}

describe.each(FEATURES)('$row:', ({ row, suite, labels, skip, left, ...feature }) => {
  const world = useFeatureWorld(feature, NODES, OF_KUBERNETES);

  test("Kueue's own tests", async () => {
    await scriptNewPods(world, {
      'has(c.args) && "entrypoint-tester" in c.args': { runFor: '3s' },
    });
    const env = { ...kueueEnv(world), KUBERAY_RAY_IMAGE: 'ray', PATH: pathWithIdleDocker(world) };
    const results = await runGinkgo(world, peerFile(`suites/${suite}`), { labels, skip, env });
    // A spec that fails there would keep the rest from running.
    if (skip) results.push({ name: skip, outcome: 'skipped' });
    expectAsDocumented(row, results, left);
  }, 1_500_000);
});
