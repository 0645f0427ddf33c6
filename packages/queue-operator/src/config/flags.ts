import { Takes } from '@headway-k8s/core';

export const FLAGS = {
  checksSecrets: {
    name: 'check-secrets',
    ...Takes.boolean,
    default: 'true',
    help: 'Before a job preempts others, see that its Secrets exist. This takes [a dry run of creating them](queue-scheduling.md#a-job-that-cannot-start), and no right to read them.',
  },
};
