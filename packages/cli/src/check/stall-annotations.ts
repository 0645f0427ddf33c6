import { Namespace, type Controller, type KubeObject } from '@headway-k8s/core';
import type { OperatorSettings } from '@headway-k8s/core';
import { elaborate, overridesOf, readStallPolicy, usesOf } from '@headway-k8s/core/internal';
import type { ReadCache } from '@headway-k8s/core/internal';
import { WAIT_REASONS } from '@headway-k8s/jobs';
import type { Remark } from './report.js';
import { EMPTY_CLUSTER } from './context.js';

const POLICY_KEY = /^headway\.dev\/(stall|progress)-/;

const warning = (field: string, message: string): Remark => ({
  level: 'warning',
  field,
  reason: 'InvalidStallPolicy',
  message,
});

/** The policy reads the job and its namespace alone. */
function onTemplates(value: unknown, path: string): Remark[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, part]) =>
    path.endsWith('.metadata.annotations') && POLICY_KEY.test(key)
      ? warning(`${path}[${key}]`, "is not read from a template; put it in the job's own metadata")
      : onTemplates(part, Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`),
  );
}

async function whyNoLogs(controller: Controller, job: KubeObject, now: number) {
  const stage = { snapshot: EMPTY_CLUSTER, uses: usesOf({ controllers: [controller] }), now };
  const asking: Controller = {
    ...controller,
    elaborate(object, view) {
      const { logsTo } = controller.job?.(object, view) ?? {};
      return { facts: typeof logsTo === 'string' ? [logsTo] : [] };
    },
  };
  const { facts, isWhole } = await elaborate(stage, asking, job);
  return isWhole ? facts[0] : undefined;
}

/** Warnings about stall annotations. The job would run, but not under the policy that it asks for. */
export async function stallRemarks(
  settings: OperatorSettings,
  controller: Controller,
  job: KubeObject & { readonly spec?: unknown },
  world: ReadCache,
  now: number,
): Promise<Remark[]> {
  const policy = readStallPolicy(settings, WAIT_REASONS);
  if (Array.isArray(policy)) return [];
  const [namespace] =
    (await world.get(Namespace, { name: job.metadata.namespace ?? '' })).found ?? [];
  const { faults } = overridesOf(policy, job, namespace, await whyNoLogs(controller, job, now));
  const ofMetadata = faults.map(({ key, writtenAs, message }) =>
    warning(`metadata.${writtenAs}[${key}]`, message),
  );
  return [...ofMetadata, ...onTemplates(job.spec, 'spec')];
}
