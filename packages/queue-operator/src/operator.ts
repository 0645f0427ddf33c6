import { defineOperator } from '@headway-k8s/core';
import { V1BETA1, V1BETA2 } from './config/file.js';
import { readSettings } from './config/read-settings.js';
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
  configVersions: [V1BETA2, V1BETA1],
  build(given) {
    const settings = readSettings(given);
    if ('errors' in settings) return settings;
    const { exemptNamespaces } = settings;
    const scope: Scope = { adapters: ADAPTERS, exemptNamespaces };
    return {
      controllers: [
        ...queueControllers(settings),
        workloadController(scope),
        ...ADAPTERS.map((adapter) => jobController(adapter, scope)),
      ],
      admission: [
        ...queueRules(settings),
        ...ADAPTERS.flatMap((adapter) => jobRules(adapter, scope)),
      ],
    };
  },
});
