import { QueueAnnotation, RayCluster, RayLabel } from '@headway-k8s/api';
import {
  controllerOf,
  errorIf,
  findCondition,
  Job,
  timestamp,
  type Labels,
} from '@headway-k8s/core';
import { completionsDone, isEnding, isJobReady, podsAtOnce } from '../batch/progress.js';
import { defineJobKind, endingsByCondition } from './job-kind.js';
import { annotationField, countIn } from '../json/paths.js';

export const COMPLETION_INDEX_LABEL = 'batch.kubernetes.io/job-completion-index';
export const JOB_NAME_LABEL = 'batch.kubernetes.io/job-name';

export const jobSelector = ({ spec, metadata }: Job): Labels =>
  spec.selector?.matchLabels ?? { 'batch.kubernetes.io/controller-uid': metadata.uid };

const { minParallelism: MIN_PARALLELISM, completionsEqualParallelism: COMPLETIONS_EQUAL } =
  QueueAnnotation;

/** The most Pods that a Job can still run at once. */
function podsLeft(job: Job): number {
  const atOnce = podsAtOnce(job.spec);
  return Math.max(0, Math.min(atOnce, (job.spec.completions ?? atOnce) - completionsDone(job)));
}

const completionsEqualParallelism = ({ metadata }: Job) =>
  /^(true|t|1)$/i.test(metadata.annotations?.[COMPLETIONS_EQUAL] ?? '');

export const batchJobKind = defineJobKind({
  kind: Job,
  managedBy: { path: ['spec', 'managedBy'], usual: 'kubernetes.io/job-controller' },
  endings: endingsByCondition('Complete'),
  isRunning: ({ status }) => !!status?.ready,
  ttlSecondsAfterFinished: ({ spec }) => spec.ttlSecondsAfterFinished,
  suspendPath: ['spec', 'suspend'],

  podSelectors: (job) => [jobSelector(job)],
  podLabels: [JOB_NAME_LABEL],
  podSets: (job) => [
    {
      name: 'main',
      path: ['spec', 'template'],
      count: podsAtOnce(job.spec),
      reclaimable: podsAtOnce(job.spec) - podsLeft(job),
      ranks: { label: COMPLETION_INDEX_LABEL },
      minCount: countIn(job.metadata.annotations?.[MIN_PARALLELISM]),
      countPaths: [
        ['spec', 'parallelism'],
        ...(completionsEqualParallelism(job) ? [['spec', 'completions']] : []),
      ],
    },
  ],
  scaling: {},
  identityLabels: ['job-name', 'controller-uid', 'batch.kubernetes.io/controller-uid'],

  queueingErrors(job) {
    const { spec } = job;
    const { [MIN_PARALLELISM]: minParallelism, [COMPLETIONS_EQUAL]: completionsEqual } =
      job.metadata.annotations ?? {};
    return [
      ...errorIf(
        minParallelism !== undefined && (countIn(minParallelism) ?? Infinity) >= podsAtOnce(spec),
        annotationField(MIN_PARALLELISM),
        `must be a whole number above 0, and below the ${podsAtOnce(spec)} Pods that the Job runs at once`,
      ),
      ...errorIf(
        completionsEqual !== undefined && !/^(true|t|1|false|f|0)$/i.test(completionsEqual),
        annotationField(COMPLETIONS_EQUAL),
        'must be true or false',
      ),
      ...errorIf(
        completionsEqualParallelism(job) &&
          (spec.completionMode !== 'Indexed' || spec.completions !== spec.parallelism),
        annotationField(COMPLETIONS_EQUAL),
        'needs an Indexed Job whose completions equal its parallelism',
      ),
    ];
  },

  isCleanup: (job) =>
    controllerOf(job)?.kind === RayCluster.kind &&
    job.metadata.labels?.[RayLabel.nodeType] === 'redis-cleanup',

  isActive({ status = {} }) {
    const { active = 0, terminating = 0, startTime, conditions } = status;
    const isConfirmed = findCondition(conditions, 'Suspended')?.status === 'True';
    return active + terminating > 0 || (startTime !== undefined && !isConfirmed);
  },

  unlockTemplates: ({ status }) => (status?.startTime ? { startTime: undefined } : undefined),

  podsReady: isJobReady,

  failure(job, message, now) {
    if (isEnding(job)) return {};
    const lastTransitionTime = timestamp(now);
    const target = {
      type: 'FailureTarget',
      status: 'True',
      reason: 'Stalled',
      message,
      lastTransitionTime,
    };
    return { conditions: [...(job.status?.conditions ?? []), target] };
  },
});
