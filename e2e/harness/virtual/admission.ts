// The API server's admission step: the operators' webhooks, and ValidatingAdmissionPolicies.
import { isDeepStrictEqual } from 'node:util';
import { apiVersionOf, draftOf, matchesSelector } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { Refusal } from '@headway-k8s/testing/internal';
import { fromCli } from '../cli-source.js';

const { holds } = await fromCli('check/cel.ts');

function evaluate(expression: string, object, old) {
  const request = { operation: old ? 'UPDATE' : 'CREATE' };
  const result = holds(expression, { object, oldObject: old ?? null, request });
  if (result === undefined) throw new Error(`cannot evaluate ${expression}`);
  return result;
}

function withoutWaits({ metadata: { annotations = {}, ...metadata }, ...rest }) {
  const others = Object.entries(annotations).filter(([key]) => !key.startsWith('waiting.'));
  return { ...rest, metadata, others };
}

function selects(store, { objectSelector = {}, namespaceSelector = {} }, object, old) {
  const { namespace } = object.metadata;
  const labelsOf = (one) => one?.metadata.labels;
  return (
    [object, old].some((one) => one && matchesSelector(objectSelector, labelsOf(one))) &&
    (!namespace ||
      matchesSelector(namespaceSelector, labelsOf(store.get('Namespace', { name: namespace }))))
  );
}

function callWebhook(store, { rule, isUp }, object, old) {
  const applies =
    rule.operations.includes(old ? 'UPDATE' : 'CREATE') &&
    selects(store, rule, object, old) &&
    (rule.matchConditions ?? []).every(({ expression }) => evaluate(expression, object, old));
  if (!applies || (!isUp && rule.failurePolicy === 'Ignore')) return;
  if (!isUp) throw new Refusal(500, 'InternalError', `failed calling webhook "${rule.name}"`);

  const view = Object.assign(viewOf(store.all(), { now: Date.now() }), { dryRun() {} });
  if ('mutate' in rule) return rule.mutate(object, { old, view });
  if (old && isDeepStrictEqual(withoutWaits(old), withoutWaits(object))) return;
  const errors = rule.validate(draftOf(object), { old, view });
  if (errors.length === 0) return;
  const causes = errors.map(({ field, message }) => `${field}: ${message}`).join('; ');
  const { refusesAs = 'Invalid' } = rule;
  const message = `admission webhook "${rule.name}" denied the request: ${causes}`;
  throw new Refusal(refusesAs === 'Invalid' ? 422 : 403, refusesAs, message);
}

function enforcePolicies(store, object, old) {
  for (const binding of store.list('ValidatingAdmissionPolicyBinding')) {
    const { spec } = store.get('ValidatingAdmissionPolicy', { name: binding.spec.policyName });
    const isRuled = spec.matchConstraints.resourceRules.some(
      ({ operations, resources }) =>
        operations.includes(old ? 'UPDATE' : 'CREATE') &&
        resources.some(
          (plural) => store.resourceAt(object.apiVersion, plural)?.kind === object.kind,
        ),
    );
    if (!isRuled || !selects(store, spec.matchConstraints, object, old)) continue;
    for (const { expression, message } of spec.validations)
      if (!evaluate(expression, object, old))
        throw new Refusal(422, 'Invalid', `a policy denied the request: ${message}`);
  }
}

/** Edits `object`, or throws a refusal. Each webhook is `{ rule, isUp }`. */
export function admit(store, webhooks, object, old) {
  const own = webhooks.filter(
    ({ rule: { kind } }) => kind.kind === object.kind && apiVersionOf(kind) === object.apiVersion,
  );
  for (const step of ['mutate', 'validate'])
    for (const webhook of own.filter(({ rule }) => step in rule))
      callWebhook(store, webhook, object, old);
  enforcePolicies(store, object, old);
}
