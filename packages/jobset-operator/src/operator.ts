import { JobSet } from '@headway-k8s/api';
import { defineOperator, withStallPolicy } from '@headway-k8s/core';
import { WAIT_REASONS } from '@headway-k8s/jobs';
import manifest from '#manifest' with { type: 'json' };
import { jobSetAdmission } from './admission.js';
import { jobSetController } from './lifecycle/controller.js';
import { podAdmission } from './placement/admission.js';
import { GATES, readSettings } from './settings/gates.js';

export const jobSetOperator = defineOperator(
  withStallPolicy({
    name: 'jobset',
    version: manifest.version,
    reasons: WAIT_REASONS,
    description: 'Runs JobSets, and says what each one waits for.',
    // Sharing upstream's Lease keeps the two from ever running at once.
    leaseName: '6d4f6a47.jobset.x-k8s.io',
    upstream: {
      name: "JobSet's controller",
      usualNamespace: 'jobset-system',
      kind: JobSet,
      podLabels: { 'app.kubernetes.io/name': 'jobset' },
    },
    configVersions: ['config.jobset.x-k8s.io/v1alpha1'],
    gates: GATES,
    build(settings) {
      const { gates, errors } = readSettings(settings);
      if (errors.length > 0) return { errors };
      return {
        controllers: [jobSetController(gates)],
        admission: [...jobSetAdmission(gates), ...podAdmission],
      };
    },
  }),
);
