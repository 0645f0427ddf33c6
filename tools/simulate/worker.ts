// Runs the seeds that it is sent. It is bundled, as the test runner's loader would halve its speed.
import { parentPort } from 'node:worker_threads';
import { crds } from '@headway-k8s/api';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import {
  BAD_NODE_COUNTS,
  COUNTED,
  simulate,
  simulateBadNodes,
} from '@headway-k8s/testing/internal';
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
const SCENARIOS = {
  faults: [simulate, COUNTED],
  'bad-nodes': [(...run) => simulateBadNodes(...run, false), BAD_NODE_COUNTS],
  'bad-nodes-whole': [(...run) => simulateBadNodes(...run, true), BAD_NODE_COUNTS],
};

parentPort.on('message', async ({ scenario, seed, isTraced }) => {
  const [run, counted] = SCENARIOS[scenario];
  const zeroes = Object.fromEntries(counted.map((name) => [name, 0]));
  const { violations, counts, trace } = await run(seed, subjects);
  parentPort.postMessage({
    scenario,
    seed,
    violations,
    counts: { ...zeroes, ...counts },
    trace: isTraced || violations.length > 0 ? trace() : [],
  });
});
