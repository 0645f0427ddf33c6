import { QueueLabel } from '@headway-k8s/api';
import { isDnsLabel, isDnsSubdomain, type FieldError, type KubeObject } from '@headway-k8s/core';
import { readPodShape } from '../requests/pod-shape.js';
import { unsupported, unsupportedMetadata } from '../workload/unsupported.js';
import type { JobAdapter } from './adapter.js';
import { queueNameOf } from './role.js';
import { podSetNameOf, templateAt } from './templates.js';

const MOST_POD_SETS = 18;
const MOST_PODS = 2 ** 31 - 1;

export const labelField = (key: string) => `metadata.labels[${key}]`;

function podSetErrors(adapter: JobAdapter, job: KubeObject): FieldError[] {
  const sources = adapter.podSets(job);
  if (sources.length === 0 || sources.length > MOST_POD_SETS) {
    const message = `a queued job has 1 to ${MOST_POD_SETS} Pod templates, not ${sources.length}`;
    return [{ field: 'spec', message }];
  }
  const errors: FieldError[] = [];
  const names = new Set<string>();
  for (const source of sources) {
    const field = source.path.join('.').replace(/\.(\d+)/g, '[$1]');
    const [name, template] = [podSetNameOf(source), templateAt(job, source)];
    if (!isDnsLabel(name) || names.has(name)) {
      errors.push({ field, message: `its name, ${name}, must be a unique DNS label` });
    }
    names.add(name);
    if (!Number.isInteger(source.count) || source.count < 0 || source.count > MOST_PODS) {
      errors.push({ field, message: `the number of its Pods must be from 0 to ${MOST_PODS}` });
    }
    if (template) readPodShape(template, field, errors);
    else errors.push({ field, message: 'is required' });
  }
  return errors;
}

/** Why a job that names a queue cannot have a Workload. */
export function jobErrors(adapter: JobAdapter, job: KubeObject): FieldError[] {
  const errors = [...unsupportedMetadata(job.metadata), ...podSetErrors(adapter, job)];
  if (!isDnsSubdomain(queueNameOf(job) ?? '')) {
    const message = 'must be the name of a LocalQueue, in lower case';
    errors.push({ field: labelField(QueueLabel.queueName), message });
  }
  if (adapter.managedBy(job) === 'kueue.x-k8s.io/multikueue') {
    errors.push(unsupported('spec.managedBy', 'MultiKueue'));
  }
  return errors;
}

/** The parent would resume such a child as often as the queue suspended it. */
export function labelledChildErrors(child: KubeObject, root: KubeObject): FieldError[] {
  if (queueNameOf(child) === undefined || queueNameOf(root) !== undefined) return [];
  const message = `a job that belongs to another is not queued alone; put the label on ${root.kind} ${root.metadata.name}`;
  return [{ field: labelField(QueueLabel.queueName), message }];
}

export function jobUpdateErrors(
  adapter: JobAdapter,
  job: KubeObject,
  old: KubeObject,
  hasDefaultQueue: () => boolean,
): FieldError[] {
  const errors: FieldError[] = [];
  const refuse = (key: string, message: string) => errors.push({ field: labelField(key), message });
  const isRunning = !adapter.isSuspended(job);

  if (queueNameOf(job) !== queueNameOf(old)) {
    if (isRunning) refuse(QueueLabel.queueName, 'can be changed only while the job is suspended');
    else if (queueNameOf(job) === undefined && hasDefaultQueue()) {
      refuse(QueueLabel.queueName, 'cannot be removed where a LocalQueue named default exists');
    }
  }
  const [had, has] = [old, job].map(({ metadata }) => metadata.labels?.[QueueLabel.priorityClass]);
  if (had && !has && queueNameOf(job) !== undefined) {
    refuse(QueueLabel.priorityClass, 'can be changed but not removed');
  }
  if (!had && has && isRunning) {
    refuse(QueueLabel.priorityClass, 'can be added only while the job is suspended');
  }
  return errors;
}
