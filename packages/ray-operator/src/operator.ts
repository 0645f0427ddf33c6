import { RayCluster } from '@headway-k8s/api';
import { defineOperator, withStallPolicy } from '@headway-k8s/core';
import manifest from '#manifest' with { type: 'json' };
import { WAIT_REASONS } from '@headway-k8s/jobs';
import { NEVER_REACHED } from './dashboard/recorded.js';
import { rayAdmission } from './admission.js';
import { clusterParts } from './raycluster/parts.js';
import {
  CLUSTER_FIELDS,
  CLUSTER_FLAGS,
  CLUSTER_VARIABLES,
  clusterSettingsOf,
} from './raycluster/settings.js';
import { cronJobController } from './raycronjob/controller.js';
import { jobController, jobValidation } from './rayjob/controller.js';
import { JOB_FLAGS, JOB_VARIABLES, jobSettingsOf, PROXY_FIELD } from './rayjob/settings.js';

export const rayOperator = defineOperator(
  withStallPolicy({
    name: 'ray',
    version: manifest.version,
    reasons: WAIT_REASONS,
    description: 'Runs Ray clusters and jobs, and says what each one waits for.',
    leaseName: 'ray-operator-leader',
    upstream: {
      name: 'KubeRay',
      // Its manifests choose `default`, where too many may make a Pod.
      usualNamespace: 'ray-system',
      kind: RayCluster,
      podLabels: { 'app.kubernetes.io/component': 'kuberay-operator' },
      ownWaits: [NEVER_REACHED, 'DashboardUnreachable'],
      confinedBy: { container: 'kuberay-operator', flag: 'watch-namespace' },
    },
    configVersions: ['config.ray.io/v1alpha1'],
    flags: [...CLUSTER_FLAGS, ...JOB_FLAGS],
    variables: { ...CLUSTER_VARIABLES, ...JOB_VARIABLES },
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
      deleteRayJobAfterJobFinishes: 'delete-rayjob-after-finish',
    },
    defaults: ['--metrics-bind-address=:8080', '--health-probe-bind-address=:8082'],

    build(given) {
      const unread = Object.keys(given.fields).filter(
        (field) => ![...CLUSTER_FIELDS, PROXY_FIELD].includes(field),
      );
      if (unread.length > 0)
        return { errors: unread.map((field) => ({ field, message: 'is not a supported field' })) };
      const settings = clusterSettingsOf(given);
      if ('errors' in settings) return settings;
      const jobs = jobSettingsOf(given, settings);
      if ('errors' in jobs) return jobs;
      const cluster = clusterParts(settings);
      const cron = settings.gates.RayCronJob ? [cronJobController(jobs)] : [];
      return {
        controllers: [cluster.controller, jobController(jobs), ...cron],
        admission: settings.webhooks ? rayAdmission([cluster.validation, jobValidation(jobs)]) : [],
      };
    },
  }),
);
