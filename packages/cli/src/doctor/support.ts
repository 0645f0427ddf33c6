// Which stored objects Headway would refuse, or not serve at all.
import { Workload } from '@headway-k8s/api';
import { isDeleting, metadataOf, trueCondition } from '@headway-k8s/core';
import type { Kind, KubeObject } from '@headway-k8s/core';
import type { Instance } from '@headway-k8s/core/internal';
import { isExactly, refOf, resultOfAny } from '@headway-k8s/inspect';
import { firstDecisionRemarks } from '../check/first-decision.js';
import { admit } from '../check/webhooks.js';
import type { Finding } from './report.js';
import type { DoctorContext } from './context.js';

/** An API group that Notebooks, Katib and others share, each with an operator of its own. */
const SHARED_GROUP = 'kubeflow.org';

const problem = (message: string, object?: KubeObject, field?: string): Finding => ({
  level: 'problem',
  about: 'support',
  message,
  object: object && refOf(object),
  field: field || undefined,
});

const isSameKind = (a: Kind, b: Kind) => a.group === b.group && a.plural === b.plural;

function hasEnded(object: KubeObject): boolean {
  const isFinished =
    isExactly(object, Workload) &&
    trueCondition((object as Workload).status?.conditions, 'Finished');
  return isDeleting(object) || Boolean(isFinished) || resultOfAny(object) !== undefined;
}

async function remarksOn(
  context: DoctorContext,
  instance: Instance,
  object: KubeObject,
  isOwn: boolean,
) {
  const { operator, admission, controllers } = instance;
  const now = context.connection.now();
  if (admission.some((rule) => 'validate' in rule && isExactly(object, rule.kind))) {
    const { remarks } = await admit(admission, object, context.snapshot, now);
    if (remarks.length > 0 || !isOwn) return remarks;
    if (controllers.some(({ kind }) => isExactly(object, kind))) return [];
  }
  // Some of the queue's kinds are only ever read.
  if (operator === 'queue') return [];
  return firstDecisionRemarks(operator, controllers, object, now);
}

async function examineKind(context: DoctorContext, instance: Instance, kind: Kind, isOwn: boolean) {
  if (context.connection.discovery.notInstalled(kind)) return { checked: 0, findings: [] };
  const rules = instance.admission.filter(
    (rule) => 'validate' in rule && isSameKind(rule.kind, kind),
  );
  // The rules' selectors keep this from reading every Pod in the cluster.
  const selectors = rules.map(({ objectSelector }) => objectSelector);
  const namespace = kind.namespaced ? instance.settings.namespace : undefined;
  const listings = await Promise.all(
    (selectors.length > 0 && selectors.every(Boolean) ? selectors : [undefined]).map((labels) =>
      context.list(kind, { namespace, labels }),
    ),
  );
  const found = new Map(listings.flatMap((one) => one.found).map((one) => [one.metadata.uid, one]));
  const objects = [...found.values()].filter((object) => !hasEnded(object));
  const findings: Finding[] = [];
  for (const object of objects) {
    for (const { level, field, message } of await remarksOn(context, instance, object, isOwn)) {
      if (level === 'unknown') context.unseen.add(`${kind.kind} in full: ${message}`);
      else findings.push(problem(message, object, field));
    }
  }
  return { checked: objects.length, findings };
}

async function unservedFindings(context: DoctorContext, instance: Instance, own: readonly Kind[]) {
  const { discovery } = context.connection;
  const unserved = [...new Set(own.map(({ group }) => group))]
    .filter((group) => group !== SHARED_GROUP)
    .flatMap((group) => discovery.kindsIn(group))
    .filter((kind) => !own.some((one) => isSameKind(one, kind)));
  const listings = await Promise.all(
    unserved.map((kind) =>
      context.list(metadataOf(kind), {
        namespace: kind.namespaced ? instance.settings.namespace : undefined,
      }),
    ),
  );
  return listings
    .flatMap(({ found }) => found)
    .map((object) => problem('Headway does not serve this kind.', object));
}

function versionFindings({ connection: { discovery } }: DoctorContext, kind: Kind): Finding[] {
  const absence = discovery.notInstalled(kind);
  if (absence?.reason !== 'VersionNotServed') return [];
  return [problem(`Upgrade upstream first: ${absence.message}.`)];
}

/** Each object that has not ended is put to the operator's own rules, as if it were new. */
export async function supportFindings(
  context: DoctorContext,
  instance: Instance,
  own: readonly Kind[],
) {
  const guarded = instance.admission.flatMap((rule) => ('validate' in rule ? rule.kind : []));
  const kinds = [...own, ...guarded].filter(
    (kind, index, all) =>
      index === all.findIndex((one) => isSameKind(one, kind) && one.version === kind.version),
  );
  const examined = await Promise.all(
    kinds.map((kind) => examineKind(context, instance, kind, own.includes(kind))),
  );
  return {
    checked: examined.reduce((sum, { checked }) => sum + checked, 0),
    findings: [
      ...instance.warnings.map(({ field, message }) => problem(message, undefined, field)),
      ...own.flatMap((kind) => versionFindings(context, kind)),
      ...(await unservedFindings(context, instance, own)),
      ...examined.flatMap(({ findings }) => findings),
    ],
  };
}
