import { Workload } from '@headway-k8s/api';
import { defineOperator, Pod, withStallPolicy } from '@headway-k8s/core';
import manifest from '#manifest' with { type: 'json' };
import { WAIT_REASONS } from '@headway-k8s/jobs';
import { GATES, unknownGateWarnings } from './config/feature-gates.js';
import { V1BETA1, V1BETA2 } from './config/file.js';
import { FLAGS, SUSPECT_FLAGS } from './config/flags.js';
import { readSettings } from './config/read-settings.js';
import { jobController } from './controllers/job/controller.js';
import { gatedControllers } from './controllers/job/gated-kinds.js';
import { clusterQueueController } from './controllers/queues/cluster-queue.js';
import { cohortController } from './controllers/queues/cohort.js';
import {
  admissionCheckController,
  resourceFlavorController,
  topologyController,
} from './controllers/queues/in-use.js';
import { localQueueController } from './controllers/queues/local-queue.js';
import { workloadController } from './controllers/workload/controller.js';
import { kindsNotQueued, scopeOf } from './integrations/kinds.js';
import { withGauges } from './metrics/gauges.js';
import { keepingNodeTable } from './scheduler/keep-node-table.js';
import { nodeHistoryController } from './suspects/controller.js';
import { observingFailures } from './suspects/observe.js';
import { CONVERSIONS } from './versions/conversions.js';
import { visibilityApis } from './visibility/pending-workloads.js';
import { podRules } from './webhooks/gate-rules.js';
import { jobRules } from './webhooks/job-rules.js';
import { priorityRule } from './webhooks/priority-rule.js';
import { queueRules } from './webhooks/queue-rules.js';
import { refusalRules } from './webhooks/refusal-rules.js';
import { servingRules } from './webhooks/serving-rules.js';

export const queueOperator = defineOperator(
  withStallPolicy({
    name: 'queue',
    version: manifest.version,
    reasons: WAIT_REASONS,
    description: 'Admits jobs of any kind against the quota of ClusterQueues, in priority order.',
    leaseName: 'c1f6bfd2.kueue.x-k8s.io',
    upstream: {
      name: 'Kueue',
      usualNamespace: 'kueue-system',
      kind: Workload,
      podLabels: { 'app.kubernetes.io/name': 'kueue', 'control-plane': 'controller-manager' },
      commentary: ['resourceRequests'],
    },
    configVersions: [V1BETA2, V1BETA1],
    flags: Object.values({ ...FLAGS, ...SUSPECT_FLAGS }),
    gates: GATES,
    build(given) {
      const settings = readSettings(given);
      if ('errors' in settings) return settings;
      const scope = scopeOf(settings);
      const { jobKinds, gatedKinds } = scope;
      return {
        controllers: [
          ...withGauges(settings, [
            keepingNodeTable(topologyController, settings),
            resourceFlavorController,
            admissionCheckController,
            cohortController(settings),
            clusterQueueController(settings),
            localQueueController(settings),
            observingFailures(workloadController(scope), scope),
            ...jobKinds.map((jobKind) => jobController(jobKind, scope)),
            ...gatedControllers(scope),
          ]),
          nodeHistoryController(scope),
        ],
        conversions: CONVERSIONS,
        admission: [
          ...queueRules(settings),
          priorityRule,
          ...jobKinds.flatMap((jobKind) => jobRules(jobKind, scope)),
          ...podRules(scope),
          ...gatedKinds.filter((kind) => kind !== Pod).flatMap((kind) => servingRules(kind, scope)),
          ...kindsNotQueued(scope).flatMap(({ kind, why }) => refusalRules(kind, why, scope)),
        ],
        apis: settings.servesVisibility ? visibilityApis(settings) : [],
        warnings: unknownGateWarnings(given),
      };
    },
  }),
);
