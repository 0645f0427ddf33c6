// Finds which rights each feature takes, by asking the operator with and without it.
import { definitionOf, instanceOf, permissionsOf, readSettings } from '@headway-k8s/core/internal';
import { sharedFeatures, type Feature, type Variant } from './features.js';
import type { Packaging } from './operators.js';

/** Stands in the rights' names for the namespace that an instance serves. */
export const SERVED = 'served-namespace';
const OWN = 'own-namespace';
const LEASE = 'lease-namespace';
const SCOPES: Readonly<Record<string, Right['scope']>> = {
  [SERVED]: 'served',
  [OWN]: 'own',
  [LEASE]: 'lease',
};

export interface Right {
  /** `served` is the whole cluster, unless the operator serves one namespace. */
  readonly scope: 'cluster' | 'served' | 'own' | 'lease';
  readonly group: string;
  readonly resource: string;
  readonly name?: string;
  readonly verb: string;
}

export interface Grant {
  /** Undefined for the rights that it always has. */
  readonly feature?: Feature;
  readonly rights: readonly Right[];
}

const flagOf = (arg: string) => arg.split('=')[0];

async function rightsOf(
  { operator, least = {} }: Packaging,
  variant: Variant,
  observeOnly: boolean,
): Promise<Right[]> {
  const { args = [], gates, fields, isClusterWide } = variant;
  const definition = definitionOf(operator);
  const kept = [
    '--webhook-bind-address=0',
    '--metrics-bind-address=0',
    `--leader-election-namespace=${LEASE}`,
    ...(least.args ?? []),
  ].filter((arg) => !args.some((other) => flagOf(other) === flagOf(arg)));
  const settings = {
    ...(await readSettings(definition, [
      ...(isClusterWide ? [] : [`--namespace=${SERVED}`]),
      ...kept,
      ...args,
    ])),
    observeOnly,
    featureGates: { ...least.gates, ...gates },
    fields: least.fields
      ? { apiVersion: definition.configVersions?.[0], ...least.fields, ...fields }
      : {},
  };
  return permissionsOf(instanceOf(definition, settings, OWN)).flatMap(
    ({ kind, subresource, namespace, name, verbs }) =>
      verbs.map((verb) => ({
        scope: SCOPES[namespace ?? ''] ?? 'cluster',
        group: kind.group,
        resource: subresource ? `${kind.plural}/${subresource}` : kind.plural,
        name,
        verb,
      })),
  );
}

const has = (rights: readonly Right[], right: Right) =>
  rights.some((other) => JSON.stringify(other) === JSON.stringify(right));

export async function grantsOf(packaging: Packaging, observeOnly = false): Promise<Grant[]> {
  const rightsWith = (variant: Variant) => rightsOf(packaging, variant, observeOnly);
  const features = [...packaging.features, ...sharedFeatures(packaging.webhookArgs)];
  const least = await rightsWith({});
  const each = await Promise.all(features.map(({ variant }) => rightsWith(variant)));
  const always = least.filter((right) => each.every((rights) => has(rights, right)));

  const grants = features.map(async (feature, index): Promise<Grant> => {
    const given = feature.over ? await rightsWith(feature.over) : feature.isChoice ? always : least;
    return { feature, rights: (each[index] ?? []).filter((right) => !has(given, right)) };
  });
  return [{ rights: always }, ...(await Promise.all(grants))];
}

export interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly verbs: readonly string[];
}

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => unknown) {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    groups.set(key, [...(groups.get(key) ?? []), item] as [Item, ...Item[]]);
  }
  return [...groups.values()];
}

/** The same rights in few rules. */
export function rulesOf(rights: readonly Omit<Right, 'scope'>[]): Rule[] {
  const resources = groupBy(rights, ({ group, resource, name }) => [group, resource, name]).map(
    (same) => ({ ...same[0], verbs: [...new Set(same.map(({ verb }) => verb))] }),
  );
  return groupBy(resources, ({ group, name, resource, verbs }) => [
    group,
    name && resource,
    verbs.toSorted(),
  ]).map((same) => ({
    apiGroups: [same[0].group],
    resources: [...new Set(same.map(({ resource }) => resource))],
    resourceNames: same[0].name ? same.flatMap(({ name }) => name ?? []) : undefined,
    verbs: same[0].verbs,
  }));
}
