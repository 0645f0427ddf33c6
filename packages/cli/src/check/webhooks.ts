// Calls the operators' admission rules as the API server would.
import { matchesSelector, Namespace } from '@headway-k8s/core';
import type { AdmissionRule, KubeObject } from '@headway-k8s/core';
import { tryRule, type ReadCache } from '@headway-k8s/core/internal';
import { isExactly } from '@headway-k8s/inspect';
import { holds } from './cel.js';
import { asError, type Remark } from './report.js';

export const NAME_LABEL = 'kubernetes.io/metadata.name';

export interface Admission {
  /** As the mutations leave it. */
  readonly object: KubeObject;
  readonly remarks: readonly Remark[];
  /** Whether a validation would see it, if its namespace were not exempt. */
  readonly isOfInterest: boolean;
}

export function meetsConditions({ matchConditions = [] }: AdmissionRule, object: KubeObject) {
  const variables = { object, oldObject: null, request: { operation: 'CREATE' } };
  return matchConditions.map(({ expression }) => holds(expression, variables));
}

async function selectsNamespace(rule: AdmissionRule, object: KubeObject, world: ReadCache) {
  const name = object.metadata.namespace;
  if (!rule.namespaceSelector || !name) return true;
  const [namespace] = (await world.get(Namespace, { name })).found ?? [];
  const labels = { ...namespace?.metadata.labels, [NAME_LABEL]: name };
  return matchesSelector(rule.namespaceSelector, labels);
}

export async function admit(
  rules: readonly AdmissionRule[],
  given: KubeObject,
  world: ReadCache,
  now: number,
): Promise<Admission> {
  const own = rules.filter(
    ({ kind, operations }) => isExactly(given, kind) && operations.includes('CREATE'),
  );
  const inOrder = own.toSorted((a, b) => Number('validate' in a) - Number('validate' in b));
  const remarks: Remark[] = [];
  let object = given;
  let isOfInterest = false;
  for (const rule of inOrder) {
    if (!matchesSelector(rule.objectSelector ?? {}, object.metadata.labels)) continue;
    if (meetsConditions(rule, object).includes(false)) continue;
    isOfInterest ||= 'validate' in rule;
    if (!(await selectsNamespace(rule, object, world))) continue;

    const trial = await tryRule({ snapshot: world, uses: [], now }, rule, object);
    object = trial.object;
    remarks.push(...trial.errors.map(asError));
    if (trial.failure === undefined) continue;
    const message = `cannot try the webhook ${rule.name}: ${trial.failure}`;
    remarks.push({ level: 'unknown', field: '', message });
  }
  return { object, remarks, isOfInterest };
}
