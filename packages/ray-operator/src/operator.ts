import { RayCluster, RayCronJob } from '@headway-k8s/api';
import {
  defineOperator,
  defineValidation,
  unknownFields,
  withStallPolicy,
  type AdmissionRule,
  type OwnFlag,
} from '@headway-k8s/core';
import { WAIT_REASONS } from '@headway-k8s/jobs';
import manifest from '#manifest' with { type: 'json' };
import { NEVER_REACHED } from './dashboard/recorded.js';
import { clusterController, clusterValidation } from './raycluster/lifecycle/controller.js';
import { cronJobController } from './raycronjob/controller.js';
import { jobController, jobValidation } from './rayjob/lifecycle/controller.js';
import { serviceController, serviceValidation } from './rayservice/lifecycle/controller.js';
import { CLUSTER_FIELDS, CLUSTER_FLAGS, clusterSettingsOf, GATES } from './settings/cluster.js';
import { JOB_FLAGS, jobSettingsOf } from './settings/job.js';
import { serviceSettingsOf } from './settings/service.js';

const FLAGS: readonly OwnFlag[] = Object.values({ ...CLUSTER_FLAGS, ...JOB_FLAGS });

/** `--dashboard-url` and what the file adds to Pods may hold a secret, so they stay off the Lease. */
const PUBLISHED = FLAGS.filter((flag) => flag !== JOB_FLAGS.url).flatMap(({ name, field }) =>
  [name, field ?? []].flat(),
);

/**
 * This webhook exists so that the runtime checks a RayCronJob's templates for misspelt fields. The
 * controller reports any other fault.
 */
const cronJobValidation = defineValidation({
  name: 'vraycronjob.kb.io',
  kind: RayCronJob,
  operations: ['CREATE', 'UPDATE'],
  validate: () => [],
});

/**
 * Every webhook may fail, so that autoscalers and queues can edit a cluster while the operator is
 * down. The controllers validate each object again.
 */
function rayAdmission(rules: readonly AdmissionRule[]): AdmissionRule[] {
  return [...rules, cronJobValidation].map((rule) => ({ ...rule, failurePolicy: 'Ignore' }));
}

export const rayOperator = defineOperator(
  withStallPolicy({
    name: 'ray',
    version: manifest.version,
    reasons: WAIT_REASONS,
    description: 'Runs Ray clusters, jobs and services, and says what each one waits for.',
    leaseName: 'ray-operator-leader',
    upstream: {
      name: 'KubeRay',
      // KubeRay's manifests choose `default`, which is not trusted, as too many users may create a
      // Pod there.
      usualNamespace: 'ray-system',
      kind: RayCluster,
      podLabels: { 'app.kubernetes.io/component': 'kuberay-operator' },
      ownWaits: [NEVER_REACHED, 'DashboardUnreachable', 'ServeUnreachable'],
      confinedBy: { container: 'kuberay-operator', flag: 'watch-namespace' },
    },
    configVersions: ['config.ray.io/v1alpha1'],
    flags: FLAGS,
    gates: GATES,
    flagFields: {
      metricsAddr: 'metrics-addr',
      probeAddr: 'health-probe-bind-address',
      enableLeaderElection: 'enable-leader-election',
      leaderElectionNamespace: 'leader-election-namespace',
      watchNamespace: 'watch-namespace',
      reconcileConcurrency: 'reconcile-concurrency',
      qps: 'qps',
      burst: 'burst',
      logStdoutEncoder: 'log-stdout-encoder',
    },
    defaults: ['--metrics-bind-address=:8080', '--health-probe-bind-address=:8082'],

    build(given) {
      const errors = unknownFields(given, [...CLUSTER_FIELDS, ...FLAGS.map(({ field }) => field)]);
      if (errors.length > 0) return { errors };
      const settings = clusterSettingsOf(given);
      if ('errors' in settings) return settings;
      const jobs = jobSettingsOf(given, settings);
      if ('errors' in jobs) return jobs;
      const services = serviceSettingsOf(jobs);
      const cron = settings.gates.RayCronJob ? [cronJobController(jobs)] : [];
      return {
        controllers: [
          { ...clusterController(settings), publishes: PUBLISHED },
          jobController(jobs),
          serviceController(services),
          ...cron,
        ],
        admission: settings.webhooks
          ? rayAdmission([
              clusterValidation(settings),
              jobValidation(jobs),
              serviceValidation(settings),
            ])
          : [],
      };
    },
  }),
);
