// Runs the seeds that it is sent. It is bundled, as the test runner's loader would halve its speed.
import { parentPort } from 'node:worker_threads';
import { crds } from '@headway-k8s/api';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { COUNTED, simulate } from '@headway-k8s/testing/internal';
import { trainingOperator } from '@headway-k8s/training-operator';
import { podGroupCrd, VOLCANO } from '../../e2e/harness/pod-groups.js';

const subjects = {
  operators: {
    queue: queueOperator,
    jobset: jobSetOperator,
    training: trainingOperator,
    ray: rayOperator,
  },
  crds: [...crds(), podGroupCrd(VOLCANO)],
};
const zeroes = Object.fromEntries(COUNTED.map((name) => [name, 0]));

parentPort.on('message', async ({ seed, isTraced }) => {
  const { violations, counts, trace } = await simulate(seed, subjects);
  parentPort.postMessage({
    seed,
    violations,
    counts: { ...zeroes, ...counts },
    trace: isTraced || violations.length > 0 ? trace() : [],
  });
});
