import { defineOperator } from '@headway-k8s/core';

export const rayOperator = defineOperator({
  name: 'ray',
  description: 'Runs Ray clusters and jobs, and says what each one waits for.',
  leaseName: 'ray-operator-leader',
  build: () => ({ controllers: [] }),
});
