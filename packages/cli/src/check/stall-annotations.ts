import { Namespace, type KubeObject, type OperatorSettings } from '@headway-k8s/core';
import { overridesOf, readStallPolicy, type Sightings } from '@headway-k8s/core/internal';
import type { Remark } from './report.js';

/** A job runs in spite of these, but not under the policy that it asks for. */
export async function stallRemarks(
  settings: OperatorSettings,
  job: KubeObject,
  world: Sightings,
): Promise<Remark[]> {
  const policy = readStallPolicy(settings);
  if (Array.isArray(policy)) return [];
  const [namespace] =
    (await world.get(Namespace, { name: job.metadata.namespace ?? '' })).found ?? [];
  return overridesOf(policy, job, namespace, undefined).faults.map((message) => {
    const [key = ''] = message.split(':');
    return {
      level: 'warning',
      field: `metadata.annotations[${key}]`,
      reason: 'InvalidStallPolicy',
      message,
    };
  });
}
