// Which requests the API server sends to the webhooks for jobs. The expressions are in CEL.
import { QueueLabel } from '@headway-k8s/api';
import type { Kind, LabelSelector } from '@headway-k8s/core';
import { JOB_KINDS, type Path } from '@headway-k8s/jobs';
import type { Scope } from '../integrations/scope.js';

export const IS_CREATE = "request.operation == 'CREATE'";

export const NOT_DELETING = {
  name: 'not-deleting',
  expression: '!has(object.metadata.deletionTimestamp)',
};

/** The optional value at a path of `object` or `oldObject`. */
export const optionalAt = (object: string, path: Path) =>
  object + path.map((key) => `[?${JSON.stringify(key)}]`).join('');

export const labelIn = (object: string, key: string = QueueLabel.queueName) =>
  `${object}.metadata.?labels[?'${key}']`;

export const annotationIn = (object: string, key: string) =>
  `${object}.metadata.?annotations[?'${key}']`;

/** Whether an optional value is there, and was not before. */
export const isNew = (valueIn: (object: string) => string) =>
  `${valueIn('object')}.hasValue() && (${IS_CREATE} || !${valueIn('oldObject')}.hasValue())`;

/** Whether the object names a controller of one of these kinds, or of any kind. */
export function hasController(kinds: readonly Pick<Kind, 'group' | 'kind'>[] | 'any'): string {
  const tests =
    kinds === 'any'
      ? ['true']
      : kinds.map(
          ({ group, kind }) => `o.kind == '${kind}' && o.apiVersion.startsWith('${group}/')`,
        );
  return `object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && (${tests.join(' || ') || 'false'}))`;
}

export function managedNamespaces({ settings }: Scope): LabelSelector {
  const { matchLabels, matchExpressions = [] } = settings.managedJobsNamespaceSelector ?? {};
  const values = settings.exemptNamespaces;
  const notExempt = { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values };
  return { matchLabels, matchExpressions: [...matchExpressions, notExempt] };
}

export const SPEC_CHANGED = 'object.metadata.generation != oldObject.metadata.generation';

const annotations = (object: string) => `${object}.metadata.?annotations.orValue({})`;
const hasOtherAnnotation = (a: string, b: string) =>
  `${annotations(a)}.exists(k, k.contains('kueue.x-k8s.io/') && !(k in ${annotations(b)} && ${annotations(a)}[k] == ${annotations(b)}[k]))`;

/** Whether an update changes one of the queue's annotations. */
export const queueAnnotationsDiffer = `${hasOtherAnnotation('object', 'oldObject')} || ${hasOtherAnnotation('oldObject', 'object')}`;

/**
 * The Pods of a started job, which must never depend on the webhook. A kind that is not built in may
 * make its Pods through any other.
 */
export function isOfStartedJob({ settings, gatedKinds }: Scope): string {
  const hasOtherKinds = settings.externalFrameworks.length + settings.jobKinds.length > 0;
  // Where Pods are gated, any owner will not do: a Deployment could copy the label to its Pods.
  const owners =
    hasOtherKinds && gatedKinds.length === 0
      ? 'any'
      : [...JOB_KINDS.map(({ kind }) => kind), ...settings.externalFrameworks];
  return `${labelIn('object', QueueLabel.podSet)}.hasValue() && ${hasController(owners)}`;
}
