// Reads any job's state through its kind's description.
import type { Draft, KubeObject, PodTemplateSpec } from '@headway-k8s/core';
import { sameJson } from '@headway-k8s/core';
import type { Ending, JobKind, PodSetSource, StatusTest } from './job-kind.js';
import { isContainer, setAt, valueAt, type Path } from '../json/paths.js';

export interface JobResult {
  readonly succeeded: boolean;
  readonly reason?: string;
  readonly message: string;
  readonly mayQuoteOutput?: boolean;
  readonly at?: string;
}

type Phase = 'pending' | 'suspended' | 'running' | 'succeeded' | 'failed';

/** The status of a configured kind has had no schema check, so any value may be anywhere. */
function textAt(root: unknown, path: Path | undefined): string | undefined {
  const value = path && valueAt(root, path);
  return typeof value === 'string' ? value : undefined;
}

function conditionOf(
  job: KubeObject,
  { condition: type, status, reason }: Extract<StatusTest, { condition: string }>,
): unknown {
  const conditions = valueAt(job, ['status', 'conditions']);
  return (isContainer(conditions) ? Object.values(conditions) : []).find(
    (one) =>
      textAt(one, ['type']) === type &&
      textAt(one, ['status']) === (status ?? 'True') &&
      (!reason || textAt(one, ['reason']) === reason),
  );
}

export function passes(job: KubeObject, test: StatusTest): boolean {
  if ('condition' in test) return conditionOf(job, test) !== undefined;
  const value = valueAt(job, test.path);
  return test.values.some((one) => sameJson(one, value));
}

const IN_CONDITION = { reason: ['reason'], message: ['message'], at: ['lastTransitionTime'] };

function resultBy(
  job: KubeObject,
  { succeeded, when: [test], details, mayQuoteOutput, defaultMessage = '' }: Ending,
): JobResult {
  const condition = test && 'condition' in test ? conditionOf(job, test) : undefined;
  const read = (part: keyof typeof IN_CONDITION) =>
    condition ? textAt(condition, IN_CONDITION[part]) : textAt(job, details?.[part]);
  const message = read('message') ?? '';
  return {
    succeeded,
    reason: read('reason'),
    message: message || defaultMessage,
    mayQuoteOutput,
    at: read('at'),
  };
}

/** How a job ended. Undefined until it has. */
export function resultOf(
  { endings }: Pick<JobKind, 'endings'>,
  job: KubeObject,
): JobResult | undefined {
  const ending = endings.find(({ when }) => when.every((test) => passes(job, test)));
  return ending && resultBy(job, ending);
}

export function isSuspended({ suspendPath }: Pick<JobKind, 'suspendPath'>, job: object): boolean {
  return valueAt(job, suspendPath) === true;
}

export function setSuspended(
  { suspendPath, kueueSuspendPath }: JobKind,
  job: Draft<KubeObject>,
  suspended: boolean,
): void {
  setAt(job, suspendPath, suspended);
  if (!suspended && kueueSuspendPath && valueAt(job, kueueSuspendPath) === true)
    setAt(job, kueueSuspendPath, false);
}

export function phaseOf(jobKind: JobKind, job: KubeObject): Phase {
  const result = resultOf(jobKind, job);
  if (result) return result.succeeded ? 'succeeded' : 'failed';
  if (isSuspended(jobKind, job)) return 'suspended';
  return jobKind.isRunning(job) ? 'running' : 'pending';
}

/** The controller that a job's `managedBy` names, unless that is the usual one. */
export function otherManagerOf({ managedBy }: JobKind, job: KubeObject): string | undefined {
  const manager = textAt(job, managedBy?.path);
  return manager && manager !== managedBy?.usual ? manager : undefined;
}

export const podSetNameOf = ({ name }: PodSetSource) => name.toLowerCase();

export function templateAt(job: object, { path }: PodSetSource): PodTemplateSpec | undefined {
  const found = valueAt(job, path);
  return isContainer(found) ? found : undefined;
}
