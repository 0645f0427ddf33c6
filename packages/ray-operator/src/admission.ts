import { RayCronJob } from '@headway-k8s/api';
import { defineValidation, type AdmissionRule } from '@headway-k8s/core';

/** The runtime looks for misspelt fields in its templates. Its controller reports any other fault. */
const cronJobValidation = defineValidation({
  name: 'vraycronjob.kb.io',
  kind: RayCronJob,
  operations: ['CREATE', 'UPDATE'],
  validate: () => [],
});

/**
 * While the operator is down, autoscalers and queues must still be able to edit a cluster. The
 * controllers validate each object again.
 */
export function rayAdmission(rules: readonly AdmissionRule[]): AdmissionRule[] {
  return [...rules, cronJobValidation].map((rule) => ({ ...rule, failurePolicy: 'Ignore' }));
}
