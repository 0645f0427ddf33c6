import { RayLabel } from '@headway-k8s/api';
import {
  controllerOf,
  errorIf,
  findCondition,
  Job,
  timestamp,
  trueCondition,
  type JobSpec,
} from '@headway-k8s/core';
import { defineAdapter, endingIn } from '../jobs/adapter.js';
import { annotationField, countIn } from '../jobs/validation.js';
import { QueueAnnotation } from '../workload/annotations.js';

const { minParallelism: FLOOR, completionsEqualParallelism: IN_STEP } = QueueAnnotation;

/** NaN for a JobSet's template that holds something else than numbers. */
export function podsAtOnce(spec: JobSpec | undefined): number {
  const counts = [spec?.parallelism ?? 1, spec?.completions ?? Infinity];
  return counts.every((count) => typeof count === 'number') ? Math.min(...counts) : NaN;
}

/** Of a list such as `1,3-5`. */
function indexCount(list = ''): number {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].reduce(
    (sum, [, first, last = first]) => sum + Number(last) - Number(first) + 1,
    0,
  );
}

/** The most Pods that it can still run at once. An index that has failed for good is done too. */
function podsLeft({ spec, status }: Job): number {
  const done = (status?.succeeded ?? 0) + indexCount(status?.failedIndexes);
  return Math.max(0, Math.min(podsAtOnce(spec), (spec.completions ?? podsAtOnce(spec)) - done));
}

const isInStep = ({ metadata }: Job) => /^(true|t|1)$/i.test(metadata.annotations?.[IN_STEP] ?? '');

export const jobAdapter = defineAdapter({
  kind: Job,
  suspendPath: ['spec', 'suspend'],
  managedByPath: ['spec', 'managedBy'],
  podSets: (job) => [
    {
      name: 'main',
      path: ['spec', 'template'],
      count: podsAtOnce(job.spec),
      reclaimable: podsAtOnce(job.spec) - podsLeft(job),
      minCount: countIn(job.metadata.annotations?.[FLOOR]),
      countPaths: [['spec', 'parallelism'], ...(isInStep(job) ? [['spec', 'completions']] : [])],
    },
  ],
  identityLabels: ['job-name', 'controller-uid', 'batch.kubernetes.io/controller-uid'],

  errors(job) {
    const { spec } = job;
    const { [FLOOR]: floor, [IN_STEP]: inStep } = job.metadata.annotations ?? {};
    return [
      ...errorIf(
        floor !== undefined && (countIn(floor) ?? Infinity) >= podsAtOnce(spec),
        annotationField(FLOOR),
        `must be a whole number above 0, and below the ${podsAtOnce(spec)} Pods that the Job runs at once`,
      ),
      ...errorIf(
        inStep !== undefined && !/^(true|t|1|false|f|0)$/i.test(inStep),
        annotationField(IN_STEP),
        'must be true or false',
      ),
      ...errorIf(
        isInStep(job) &&
          (spec.completionMode !== 'Indexed' || spec.completions !== spec.parallelism),
        annotationField(IN_STEP),
        'needs an Indexed Job whose completions equal its parallelism',
      ),
    ];
  },

  isCleanup: (job) =>
    controllerOf(job)?.kind === 'RayCluster' &&
    job.metadata.labels?.[RayLabel.nodeType] === 'redis-cleanup',

  isActive({ status = {} }) {
    const { active = 0, terminating = 0, startTime, conditions } = status;
    const isConfirmed = findCondition(conditions, 'Suspended')?.status === 'True';
    return active + terminating > 0 || (startTime !== undefined && !isConfirmed);
  },

  unlockTemplates: ({ status }) => (status?.startTime ? { startTime: undefined } : undefined),

  podsReady({ spec, status = {} }) {
    const { ready = 0, succeeded = 0, uncountedTerminatedPods, failedIndexes } = status;
    const successes = succeeded + (uncountedTerminatedPods?.succeeded?.length ?? 0);
    // Without completions, no Pod is made after the first success.
    const isWindingDown = spec.completions === undefined && successes > 0;
    return isWindingDown || ready + successes + indexCount(failedIndexes) >= podsAtOnce(spec);
  },

  ending: ({ status }) => endingIn(status?.conditions, 'Complete'),

  failure({ status: { conditions = [] } = {} }, message, now) {
    const isEnding = ['FailureTarget', 'SuccessCriteriaMet'].some((type) =>
      trueCondition(conditions, type),
    );
    if (isEnding) return {};
    const lastTransitionTime = timestamp(now);
    const target = {
      type: 'FailureTarget',
      status: 'True',
      reason: 'Stalled',
      message,
      lastTransitionTime,
    };
    return { conditions: [...conditions, target] };
  },
});
