import type { Announcement, KubeObject } from '@headway-k8s/core';
import type { Framework } from '../spec/framework.js';

const HELP = {
  created: 'Training jobs that the operator has taken up.',
  deleted: 'Training jobs deleted at the end of their TTL.',
  successful: 'Training jobs that have succeeded.',
  failed: 'Training jobs that have failed.',
  restarted: "Times that a training job's Pods were replaced.",
};

export function counter(
  what: keyof typeof HELP,
  framework: Framework,
  { metadata }: KubeObject,
): Announcement {
  const labels = { job_namespace: metadata.namespace ?? '', framework: framework.name };
  return { counter: `training_operator_jobs_${what}_total`, help: HELP[what], labels };
}
