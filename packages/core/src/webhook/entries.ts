// The `webhooks` of an operator's two webhook configurations.
import type { AdmissionRule } from '../decision/admission.js';
import {
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
} from '../objects/built-in-kinds.js';
import type { Kind } from '../objects/kind.js';
import { atPath, type ClientConfig } from './conversion-target.js';
import { routesOf, type Route } from './routes.js';

export type Configuration = ValidatingWebhookConfiguration;
export type Entry = NonNullable<Configuration['webhooks']>[number];

export const CONFIGURATIONS: readonly Kind<Configuration>[] = [
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
];

function entryOf(
  { rule, path }: Route,
  target: ClientConfig,
  servedNamespace: string | undefined,
): Entry {
  const { name, kind, operations, failurePolicy = 'Fail', objectSelector, matchConditions } = rule;
  const served = servedNamespace && { 'kubernetes.io/metadata.name': servedNamespace };
  const { matchLabels, matchExpressions } = rule.namespaceSelector ?? {};
  return {
    name,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: atPath(target, path),
    rules: [
      {
        apiGroups: [kind.group],
        apiVersions: [kind.version],
        resources: [kind.plural],
        operations,
      },
    ],
    namespaceSelector: {
      matchLabels: { ...matchLabels, ...(served || undefined) },
      matchExpressions,
    },
    failurePolicy,
    objectSelector,
    matchConditions,
    ...('mutate' in rule && { reinvocationPolicy: rule.reinvocationPolicy }),
  };
}

export function entriesOf(
  configuration: Kind<Configuration>,
  rules: readonly AdmissionRule[],
  target: ClientConfig,
  servedNamespace: string | undefined,
): Entry[] {
  return routesOf(rules)
    .filter(({ rule }) => 'mutate' in rule === (configuration === MutatingWebhookConfiguration))
    .map((route) => entryOf(route, target, servedNamespace));
}
