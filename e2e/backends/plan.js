// What runs on which backend. Jest's own process reads this, so it is plain JavaScript.

export const backend =
  process.env.HEADWAY_TEST_BACKEND || (process.platform === 'linux' ? 'local' : 'k3s');

/** The further flags of `npm test` that each backend honours. */
export const TAKES = {
  local: [],
  k3s: [],
  kind: ['--kubeconfig', '--images'],
  existing: ['--kubeconfig', '--host-address', '--images'],
};

/** Files and folders that no other backend runs. Single tests are marked with `localTest`. */
export const LOCAL_ONLY = [
  // Each starts local clusters of its own, runs Pods as processes, or uses the local kubectl.
  'e2e/backends/',
  'e2e/cli/',
  'e2e/cluster/',
  'e2e/core/kubeconfigs.test.ts',
  'e2e/deploy/',
  'e2e/kubelet/',
  'e2e/packages/',
  'e2e/ui/',
  'e2e/why/',
  // The first needs no other cluster, and the second restarts operators and edits their roles.
  'e2e/simulation/',
  'e2e/stalls/',
  // It stands between operators and the API server, with the local cluster's kubeconfig.
  'e2e/core/process.test.ts',
  // Its operator queues every Job in the cluster, which would stop other people's.
  'e2e/queue/configuration.test.ts',
  // It takes the webhooks away, and calls their port itself.
  'e2e/input/',
  // It reads the API server's audit log, and makes Pods that would halt other files' operators.
  'e2e/core/beside-upstream.test.ts',
  // It reads the API server's audit log too.
  'e2e/bench/',
];

/** The tests that no backend may skip: in each file, at least `count` with these words in their name. */
export const INCIDENTS = {
  'a failure that one state never looks for': [
    { file: 'e2e/ray/jobs.test.ts', words: 'a sidecar submitter before the cluster', count: 10 },
    { file: 'e2e/ray/jobs.test.ts', words: 'with SidecarSubmitterRestart', count: 1 },
  ],
  'queueing logic tied to one job type': [
    { file: 'e2e/queue/frameworks.test.ts', words: 'stops before another is admitted', count: 22 },
    { file: 'e2e/queue/frameworks.test.ts', words: 'belongs to a waiting job', count: 11 },
    { file: 'e2e/queue/frameworks.test.ts', words: 'resumed by hand', count: 1 },
    { file: 'e2e/queue/jobs.test.ts', words: 'resumed by hand', count: 1 },
  ],
  'a write that drops fields': [
    { file: 'e2e/queue/jobs.test.ts', words: 'fields that no operator knows survive', count: 1 },
    { file: 'e2e/queue/frameworks.test.ts', words: 'unknown fields and all', count: 11 },
    { file: 'e2e/queue/frameworks.test.ts', words: "says in the server's words", count: 11 },
  ],
  'a timer nobody set': [
    {
      file: 'e2e/training/wake-ups.test.ts',
      words: 'each of every kind meets its deadline and its TTL',
      count: 2,
    },
  ],
  'a dependency nobody watched': [
    {
      file: 'e2e/training/wake-ups.test.ts',
      words: 'each of every kind waits for the CRD',
      count: 2,
    },
  ],
};
