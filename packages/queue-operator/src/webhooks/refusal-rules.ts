// The webhooks that refuse a queue's label on the kinds that are not queued, where it would do nothing.
import { QueueLabel } from '@headway-k8s/api';
import {
  controllerOf,
  defineValidation,
  hasLabel,
  Pod,
  type AdmissionRule,
  type Kind,
} from '@headway-k8s/core';
import { labelField } from '@headway-k8s/jobs';
import {
  isExternal,
  jobUses,
  lineageOf,
  owningJob,
  roleOf,
  rootOf,
  type Scope,
} from '../integrations/scope.js';
import {
  annotatedLabelErrors,
  labelledChildErrors,
  labelledTemplateErrors,
} from '../integrations/validation.js';
import {
  annotationIn,
  hasController,
  isNew,
  isOfStartedJob,
  labelIn,
  managedNamespaces,
  optionalAt,
} from './matching.js';

const TEMPLATE = ['spec', 'template'];

export function refusalRules(kind: Kind, why: string, scope: Scope): AdmissionRule[] {
  const name = `v${kind.kind.toLowerCase()}-${kind.version}`;
  const common = {
    kind,
    operations: ['CREATE', 'UPDATE'] as const,
    refusesAs: 'Forbidden' as const,
    namespaceSelector: managedNamespaces(scope),
  };
  const labelled = defineValidation({
    ...common,
    name: `${name}-not-queued.kb.io`,
    uses: jobUses(scope),
    objectSelector: hasLabel(QueueLabel.queueName),
    matchConditions: [
      { name: 'newly-labelled', expression: isNew(labelIn) },
      { name: 'not-admitted', expression: `!(${isOfStartedJob(scope)})` },
    ],
    validate(object, { view }) {
      if (isExternal(controllerOf(object), scope)) return [];
      const owner = owningJob(object, scope, view);
      if (!owner) return [{ field: labelField(QueueLabel.queueName), message: why }];
      const root = rootOf(lineageOf(owner, scope, view)) ?? owner;
      return roleOf(root, scope, view) === 'unqueued' ? labelledChildErrors(object, root.job) : [];
    },
  });
  // No selector can narrow this one, and so it would be tried on every Pod.
  if (kind === Pod) return [labelled];

  const inTemplate = (object: string) =>
    optionalAt(object, [...TEMPLATE, 'metadata', 'labels', QueueLabel.queueName]);
  const inAnnotation = (object: string) => annotationIn(object, QueueLabel.queueName);
  const misplaced = defineValidation({
    ...common,
    name: `${name}-misplaced.kb.io`,
    matchConditions: [
      { name: 'newly-misplaced', expression: `${isNew(inTemplate)} || ${isNew(inAnnotation)}` },
      { name: 'no-controller', expression: `!${hasController('any')}` },
    ],
    validate: (object) => [
      ...(scope.gatedKinds.includes(Pod) ? [] : labelledTemplateErrors(object, TEMPLATE)),
      ...annotatedLabelErrors(object).map(({ field }) => ({ field, message: why })),
    ],
  });
  return [labelled, misplaced];
}
