import { defineOperator } from '@headway-k8s/core';
import { DEFAULT_SETTINGS } from './config/settings.js';
import { jobAdapter } from './frameworks/job.js';
import { jobSetAdapter } from './frameworks/jobset.js';
import { jobController } from './jobs/reconciler.js';
import type { Scope } from './jobs/role.js';
import { queueControllers } from './queues/controllers.js';
import { jobRules } from './webhooks/job-rules.js';
import { queueRules } from './webhooks/queue-rules.js';
import { workloadController } from './workload/controller.js';

const ADAPTERS = [jobAdapter, jobSetAdapter];

export const queueOperator = defineOperator({
  name: 'queue',
  description: 'Admits Jobs and JobSets against the quota of ClusterQueues, in priority order.',
  leaseName: 'c1f6bfd2.kueue.x-k8s.io',
  build({ featureGates, ownNamespace }) {
    const errors = Object.keys(featureGates).map((gate) => ({
      field: `featureGates.${gate}`,
      message: 'is not supported',
    }));
    if (errors.length > 0) return { errors };

    // `default` is the operator's own whenever it runs outside a cluster, and users' jobs are there.
    const exemptNamespaces = [...new Set(['kube-system', ownNamespace])].filter(
      (name) => name !== 'default',
    );
    const scope: Scope = { adapters: ADAPTERS, exemptNamespaces };
    return {
      controllers: [
        ...queueControllers(DEFAULT_SETTINGS),
        workloadController(scope),
        ...ADAPTERS.map((adapter) => jobController(adapter, scope)),
      ],
      admission: [
        ...queueRules(DEFAULT_SETTINGS),
        ...ADAPTERS.flatMap((adapter) => jobRules(adapter, scope)),
      ],
    };
  },
});
