// Kubeflow's SparkApplication, which its own operator runs.
import { draftOf, errorIf, sameJson, type Draft, type PodTemplateSpec } from '@headway-k8s/core';
import { setAt } from '../json/paths.js';
import { executorsOf, memoryOf, sparkPod } from '../spark/pods.js';
import { SPARK_ROLES, SparkApplication, type SparkRole, type SparkSpec } from '../spark/spec.js';
import { defineJobKind, type Rendering } from './job-kind.js';

const NAME_LABEL = 'sparkoperator.k8s.io/app-name';
const STATE = ['status', 'applicationState', 'state'];
const DETAILS = {
  message: ['status', 'applicationState', 'errorMessage'],
  at: ['status', 'terminationTime'],
};
const stateOf = ({ status }: SparkApplication) => status?.applicationState?.state ?? '';

function placementOf(spec: SparkSpec = {}, role: SparkRole): PodTemplateSpec {
  const {
    labels,
    annotations,
    nodeSelector = spec.nodeSelector,
    tolerations,
    template,
  } = spec[role] ?? {};
  const schedulingGates = template?.spec?.schedulingGates;
  return {
    metadata: { labels, annotations },
    spec: { containers: [], nodeSelector, tolerations, schedulingGates },
  };
}

function setPlacement(
  job: Draft<SparkApplication>,
  role: SparkRole,
  { metadata, spec }: PodTemplateSpec,
): void {
  const own = ((job.spec ??= {})[role] ??= {});
  const { labels, annotations } = metadata ?? {};
  const { nodeSelector, tolerations, schedulingGates } = spec ?? {};
  Object.assign(own, { labels, annotations, nodeSelector, tolerations });
  // Only a template can have gates, and a template must have a container.
  if (schedulingGates)
    own.template ??= { spec: { containers: [{ name: `spark-kubernetes-${role}` }] } };
  if (own.template) setAt(own.template, ['spec', 'schedulingGates'], schedulingGates);
}

const rendering: Rendering<SparkApplication> = {
  uses: [],
  render: (job) => ({
    ...job,
    rendered: Object.fromEntries(SPARK_ROLES.map((role) => [role, placementOf(job.spec, role)])),
  }),
  errors: () => [],
  stored({ rendered, ...job }) {
    if (SPARK_ROLES.every((role) => sameJson(rendered?.[role], placementOf(job.spec, role))))
      return job;
    const draft = draftOf<SparkApplication>(job);
    for (const role of SPARK_ROLES) setPlacement(draft, role, rendered?.[role] ?? {});
    // Spark's operator refuses a selector for the whole application beside those of its roles.
    return { ...draft, spec: { ...draft.spec, nodeSelector: undefined } };
  },
  keepAdmission(job, old) {
    for (const role of SPARK_ROLES) setPlacement(job, role, draftOf(placementOf(old.spec, role)));
    delete job.spec?.nodeSelector;
  },
};

export const sparkApplicationKind = defineJobKind({
  kind: SparkApplication,
  endings: [
    { succeeded: true, when: [{ path: STATE, values: ['COMPLETED'] }], details: DETAILS },
    {
      succeeded: false,
      when: [{ path: STATE, values: ['FAILED'] }],
      details: DETAILS,
      mayQuoteOutput: true,
    },
  ],
  isRunning: (job) => stateOf(job) === 'RUNNING',
  suspendPath: ['spec', 'suspend'],
  rendering,
  podSets: ({ spec = {}, rendered }) =>
    (rendered ? SPARK_ROLES : []).map((role) => ({
      name: role,
      path: ['rendered', role],
      count: role === 'driver' ? 1 : executorsOf(spec),
      asRun: (placement) => sparkPod(spec, role, placement),
    })),
  podSelectors: ({ metadata }) => [{ [NAME_LABEL]: metadata.name }],
  podLabels: [],
  queueingErrors: ({ spec = {} }) => [
    ...errorIf(
      spec.dynamicAllocation?.enabled ??
        spec.sparkConf?.['spark.dynamicAllocation.enabled'] === 'true',
      'spec.dynamicAllocation.enabled',
      'a queued application has a fixed number of executors',
    ),
    ...errorIf((spec.mode ?? 'cluster') !== 'cluster', 'spec.mode', 'must be cluster in a queue'),
    ...SPARK_ROLES.flatMap((role) =>
      errorIf(
        Number.isNaN(memoryOf(spec, role)),
        `spec.${role}.memory`,
        'it and its overhead must be sizes as the JVM writes them, such as 512m or 4g',
      ),
    ),
  ],
  isActive: (job) => !['', 'NEW', 'SUSPENDED'].includes(stateOf(job)),
  restartsAfterEdit: true,
  podsReady(job) {
    const started = Object.values(job.status?.executorState ?? {}).filter((state) =>
      ['RUNNING', 'COMPLETED'].includes(state),
    );
    return stateOf(job) === 'RUNNING' && started.length >= executorsOf(job.spec ?? {});
  },
});
