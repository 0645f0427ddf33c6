// The operators and the cluster that manifests are judged against.
import type { OperatorName } from '@headway-k8s/api';
import type { KubeObject, OperatorSettings } from '@headway-k8s/core';
import { leaderMetadataOf, definitionOf, ReadCache } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import {
  Diagnosis,
  leaderOf,
  OPERATOR_NAMES,
  OPERATORS,
  type Connection,
} from '@headway-k8s/inspect';

export type Gates = OperatorSettings['featureGates'];

const DEFAULTS: OperatorSettings = {
  fields: {},
  flags: {},
  featureGates: {},
  ownNamespace: 'headway-system',
};

/** Turns Ray's webhooks on for the check. Without them, its controllers refuse the same things. */
export const EVERY_RULE: Partial<Record<OperatorName, OperatorSettings['flags']>> = {
  ray: { 'enable-webhooks': ['true'] },
};

export const EMPTY_CLUSTER = new ReadCache(
  () => Promise.resolve({ found: [] }),
  () => undefined,
);

/** Undefined if it does not take these settings. */
function build(operator: OperatorName, settings: OperatorSettings, gates: Gates = {}) {
  const parts = definitionOf(OPERATORS[operator]).build({
    ...settings,
    flags: { ...settings.flags, ...EVERY_RULE[operator] },
    featureGates: { ...settings.featureGates, ...gates },
  });
  return 'errors' in parts ? undefined : { ...parts, settings };
}

export type Parts = NonNullable<ReturnType<typeof build>>;

function gatesByOperator(gates: Gates): Map<OperatorName, Gates> {
  const shares = new Map<OperatorName, Gates>();
  for (const [gate, isOn] of Object.entries(gates)) {
    const takers = OPERATOR_NAMES.filter((name) => {
      const parts = build(name, DEFAULTS, { [gate]: isOn });
      return parts && !parts.warnings?.some(({ field }) => field === `featureGates.${gate}`);
    });
    if (takers.length === 0) {
      throw new UserError(`--feature-gates: no operator takes ${gate}=${String(isOn)}`);
    }
    for (const name of takers) shares.set(name, { ...shares.get(name), [gate]: isOn });
  }
  return shares;
}

export class CheckContext {
  private readonly diagnosis: Diagnosis | undefined;
  private readonly gates: ReadonlyMap<OperatorName, Gates>;
  private readonly built = new Map<string, Promise<Parts>>();

  constructor(
    gates: Gates,
    readonly connection?: Connection,
  ) {
    this.gates = gatesByOperator(gates);
    this.diagnosis = connection && new Diagnosis(connection);
  }

  get cluster(): ReadCache {
    return this.diagnosis?.snapshot ?? EMPTY_CLUSTER;
  }

  get now(): number {
    return this.diagnosis?.now ?? Date.now();
  }

  get notes(): string[] {
    return [...(this.diagnosis?.warnings ?? [])];
  }

  /** As it runs for this namespace, or else as it would by default. */
  partsOf(operator: OperatorName, namespace: string): Promise<Parts> {
    const key = this.diagnosis ? `${operator} ${namespace}` : operator;
    const parts = this.built.get(key) ?? this.assemble(operator, namespace);
    this.built.set(key, parts);
    return parts;
  }

  private async assemble(operator: OperatorName, namespace: string): Promise<Parts> {
    const anyObject = { apiVersion: '', kind: '', metadata: { namespace } } as KubeObject;
    const leader = this.diagnosis && (await leaderOf(this.diagnosis, operator, anyObject));
    const advert = leader?.lease && leaderMetadataOf(leader.lease);
    const published = typeof advert === 'object' ? advert.settings : undefined;
    const gates = this.gates.get(operator);
    const parts =
      (published && build(operator, published, gates)) ?? build(operator, DEFAULTS, gates);
    if (parts) return parts;
    throw new UserError(`--feature-gates: the ${operator} operator does not take these together`);
  }
}
