// What each sample's containers would do, and how upstream's documented behaviour then ends it.

/** Waits until exactly these Pods run, counted by replicated job, and then ends some. */
export interface Act {
  readonly running: Record<string, number>;
  /** The restarts of the whole set so far. */
  readonly attempt?: number;
  /** All the Pods of these replicated jobs exit 0. */
  readonly succeed?: string[];
  /** Index 0 of this replicated job exits 1. */
  readonly fail?: string;
}

export interface Story {
  readonly acts: Act[];
  /** The terminal condition as `Type/Reason`, or `running`. */
  readonly ends: string;
  readonly status?: object;
  /** For each Job made under one name, the restarts of the set and its own. By default, one Job an attempt. */
  readonly attempts?: Record<string, [set: number, own: number][]>;
}

const COMPLETED = 'Completed/AllJobsCompleted';
const LEADER_AND_WORKERS = { leader: 2, workers: 2 };

const finishing = (running: Act['running']): Act => ({ running, succeed: Object.keys(running) });
const completes = (...stages: Act['running'][]): Story => ({
  acts: stages.map(finishing),
  ends: COMPLETED,
});

const leaderFailures = (times: number): Act[] =>
  Array.from({ length: times }, (_, attempt) => ({
    running: LEADER_AND_WORKERS,
    attempt,
    fail: 'leader',
  }));

// Each of these has `maxRestarts: 3`, and a leader that always fails.
const usesUpItsRestarts: Story = {
  acts: leaderFailures(4),
  ends: 'Failed/ReachedMaxRestarts',
  status: { restarts: 3, restartsCountTowardsMax: 3 },
};
const restartsPastTheLimit: Story = {
  acts: [...leaderFailures(4), { running: LEADER_AND_WORKERS, attempt: 4 }],
  ends: 'running',
  status: { restarts: 4, restartsCountTowardsMax: undefined },
};

const BOTH = { 'rj-leader': 2, 'rj-worker': 2 };

export const STORIES: Record<string, Story> = {
  'depends-on--depends-on.yaml': completes({ initializer: 1 }, { launcher: 1, worker: 4 }),
  'depends-on--multiple-depends-on.yaml': {
    acts: [
      {
        running: { 'dataset-initializer': 1, 'model-initializer': 1 },
        succeed: ['dataset-initializer'],
      },
      finishing({ 'model-initializer': 1 }),
      finishing({ worker: 4 }),
    ],
    ends: COMPLETED,
  },
  'failure-policy--failjobset-action.yaml': {
    acts: leaderFailures(1),
    ends: 'Failed/FailJobSetFailurePolicyAction',
  },
  'failure-policy--onjobfailurereasons-present-podfailurepolicy.yaml': restartsPastTheLimit,
  'failure-policy--onjobfailurereasons-present.yaml': restartsPastTheLimit,
  'failure-policy--restartjob-action.yaml': {
    acts: [
      { running: BOTH, fail: 'rj-worker' },
      { running: BOTH, fail: 'rj-leader' },
      { ...finishing(BOTH), attempt: 1 },
    ],
    ends: COMPLETED,
    status: { restarts: 1, restartsCountTowardsMax: 1 },
    // prettier-ignore
    attempts: { 'js-rj-worker-0': [[0, 0], [0, 1], [1, 1]] },
  },
  'failure-policy--restartjobset-action.yaml': usesUpItsRestarts,
  'failure-policy--restartjobsetandignoremaxrestarts-action.yaml': restartsPastTheLimit,
  'pytorch--cnn-mnist--mnist.yaml': completes({ workers: 4 }),
  'pytorch--resnet-cifar10--resnet.yaml': completes({ workers: 4 }),
  'simple--coordinator.yaml': completes({ workers: 4, driver: 1 }),
  'simple--failure-policy.yaml': usesUpItsRestarts,
  'simple--group.yaml': completes({ 'rj-1': 2, 'rj-2': 2 }),
  'simple--jobset-with-network.yaml': {
    acts: [{ running: { leader: 1, workers: 2 } }],
    ends: 'running',
  },
  'simple--paralleljobs.yaml': completes({ workers: 4, driver: 1 }),
  'simple--success-policy.yaml': {
    acts: [{ running: { leader: 1, workers: 2 }, succeed: ['workers'] }],
    ends: COMPLETED,
  },
  'simple--ttl-after-finished.yaml': completes({ workers: 4 }),
  'startup-policy--startup-driver-ready.yaml': completes({ driver: 1, workers: 4 }),
  'volume-claim-policy--single-pvc.yaml': completes({ initializer: 1 }, { node: 3 }),
};

/** Samples of a feature that we refuse, and the name by which the refusal must call it. */
export const REFUSED: Record<string, string> = {
  'in-place-restart--jobset-main-container-mode.yaml': 'InPlaceRestart',
};
