// Writes the one template that differs between the charts.
import { definitionOf } from '@headway-k8s/core/internal';
import { stringify } from 'yaml';
import type { Packaging } from './operators.js';
import { grantsOf, rulesOf, SERVED, type Grant, type Right, type Rule } from './rights.js';
import { userRolesOf } from './user-roles.js';
import { isSetByChart } from './values.js';

const BLOCKS_SET_BY_CHART = {
  namespace: "it is the release's namespace",
  featureGates: 'use featureGates',
  webhook: 'use webhooks',
  internalCertManagement: 'use webhooks.certificateSecret',
  health: 'the probes depend on it',
  leaderElection: 'use leaseNamespace, and flags such as leader-elect-lease-duration',
  'metrics.bindAddress': 'use metrics.enabled',
  'metrics.certDir': 'the operator makes that certificate',
};

const define = (name: string, body: string) =>
  `{{- define "headway.${name}" }}\n${body}{{- end }}\n`;

function linesOf(
  rules: readonly Rule[],
  replacements: Readonly<Record<string, string>> = {},
): string {
  const list = (items: readonly string[]) => `[${items.map((item) => `"${item}"`).join(', ')}]`;
  const text = rules
    .map((rule) =>
      Object.entries<readonly string[] | undefined>({ ...rule })
        .flatMap(([field, items]) => (items ? `${field}: ${list(items)}\n` : []))
        .join('  '),
    )
    .map((rule) => `- ${rule}`)
    .join('');
  return Object.entries({
    [`-${SERVED}`]: '{{ with $.Values.watchNamespace }}-{{ . }}{{ end }}',
    [`${SERVED}.`]: '{{ with $.Values.watchNamespace }}{{ . }}.{{ end }}',
    ...replacements,
  }).reduce((result, [from, to]) => result.replaceAll(from, () => to), text);
}

function rulesIn(scope: Right['scope'], grants: readonly Grant[]): string {
  return grants
    .map(({ feature, rights }) => {
      const lines = linesOf(
        rulesOf(rights.filter((right) => right.scope === scope)),
        feature?.forEach,
      );
      if (!feature || !lines) return lines;
      return `{{- ${feature.forEach ? 'range' : 'if'} ${feature.when} }}\n${lines}{{- end }}\n`;
    })
    .join('');
}

export async function declaredTemplate(packaging: Packaging): Promise<string> {
  const grants = await grantsOf(packaging);
  const observerGrants = await grantsOf(packaging, true);
  const { configVersions = [], flags = [], flagFields = {} } = definitionOf(packaging.operator);
  const aliases = [
    ...Object.entries(flagFields)
      .filter(([, flag]) => isSetByChart(flag))
      .map(([field]) => [field, 'see values.yaml'] as const),
    // The chart grants rights by its `flags`, so a field must not change them behind its back.
    ...flags
      .filter(
        ({ name }) =>
          packaging.features.some(({ flag }) => flag === name) ||
          packaging.hiddenFlags?.includes(name),
      )
      .flatMap(({ name, field }) =>
        field
          ? [
              [
                field,
                packaging.hiddenFlags?.includes(name)
                  ? 'see flags in values.yaml'
                  : `use flags.${name}`,
              ] as const,
            ]
          : [],
      ),
  ];
  const facts = {
    configVersion: configVersions[0] ?? '',
    leaseName: definitionOf(packaging.operator).leaseName ?? '',
    webhookArgs: packaging.webhookArgs ?? [],
    fileFlags: flags.filter(({ takes }) => takes === 'file').map(({ name }) => name),
    fieldsSetByChart: { ...BLOCKS_SET_BY_CHART, ...Object.fromEntries(aliases) },
  };
  return [
    define('declared', stringify(facts)),
    ...(['cluster', 'served', 'own', 'lease'] as const).flatMap((scope) => [
      define(`rules.${scope}`, rulesIn(scope, grants)),
      define(`observerRules.${scope}`, rulesIn(scope, observerGrants)),
    ]),
    ...Object.entries(userRolesOf(packaging.name, grants)).map(([role, rules]) =>
      define(`rules.${role}`, linesOf(rules)),
    ),
  ].join('\n');
}
