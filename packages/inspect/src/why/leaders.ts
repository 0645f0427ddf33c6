// Who runs each operator's work in this cluster, and with which settings.
import type { OperatorName } from '@headway-k8s/api';
import { describeFieldErrors, Lease, timestamp } from '@headway-k8s/core';
import type { Controller, Kind, KubeObject, OperatorSettings } from '@headway-k8s/core';
import {
  leaderMetadataOf,
  definitionOf,
  LEASE_LABEL,
  type LeaderMetadata,
} from '@headway-k8s/core/internal';
import { refOf, timeOf } from '../cluster/ref.js';
import { OPERATORS } from './operators.js';
import type { Diagnosis } from './diagnosis.js';
import { gangFlagsFor } from './pod-groups.js';
import { type Finding } from './report.js';
import {
  describeUpstreamPods,
  kindUpstreamPodsOf,
  upstreamPodsOf,
  standbyFindingOf,
  type UpstreamPods,
} from './upstream-pods.js';

export interface Leader {
  readonly operator: OperatorName;
  /** `other` holds the Lease and is not Headway. `none` has no Lease, as without leader election. */
  readonly is: 'headway' | 'other' | 'lapsed' | 'none' | 'unseen';
  readonly lease?: Lease;
  /** Looked for when nobody holds the Lease, or the kind has an upstream of its own. */
  readonly upstreamPods?: UpstreamPods;
  readonly controllers: readonly Controller[];
}

export const USUAL_NAMESPACE = 'headway-system';
const DEFAULTS: OperatorSettings = {
  fields: {},
  flags: {},
  featureGates: {},
  ownNamespace: USUAL_NAMESPACE,
};

const leaseNameOf = (operator: OperatorName) => definitionOf(OPERATORS[operator]).leaseName ?? '';

export const expiryOf = ({ spec }: Lease) =>
  spec?.holderIdentity
    ? (timeOf(spec.renewTime) ?? 0) + (spec.leaseDurationSeconds ?? 0) * 1000
    : 0;

/** The controllers that an operator has with every kind turned on. */
function usualControllers(operator: OperatorName, flags = {}): readonly Controller[] {
  const parts = definitionOf(OPERATORS[operator]).build({ ...DEFAULTS, flags });
  return 'errors' in parts ? [] : parts.controllers;
}

const servedKinds = new Map<OperatorName, readonly Kind[]>();

export function kindsOf(operator: OperatorName): readonly Kind[] {
  const kinds = servedKinds.get(operator) ?? usualControllers(operator).map(({ kind }) => kind);
  servedKinds.set(operator, kinds);
  return kinds;
}

/** Undefined if they cannot be read. */
async function leasesOf(
  diagnosis: Diagnosis,
  operator: OperatorName,
  namespace: string | undefined,
) {
  const { snapshot } = diagnosis;
  const name = leaseNameOf(operator);
  const labelled = await snapshot.list(Lease, { labels: { [LEASE_LABEL]: operator } });
  const isInCharge = (lease: Lease) => serves(lease, namespace) && expiryOf(lease) >= diagnosis.now;
  if (labelled.found?.some(isInCharge)) return labelled.found;
  const named = await snapshot.list(Lease, { fields: { 'metadata.name': name } });
  if (named.found && labelled.found) return [...labelled.found, ...named.found];
  // Someone who may not list Leases everywhere may still read Headway's own.
  const { upstream } = definitionOf(OPERATORS[operator]);
  const places = [USUAL_NAMESPACE, ...(upstream ? [upstream.usualNamespace] : [])];
  const usual = await Promise.all(
    [name, ...(namespace ? [`${namespace}.${name}`] : [])].flatMap((one) =>
      places.map((place) => snapshot.get(Lease, { name: one, namespace: place })),
    ),
  );
  const found = usual.flatMap((observed) => observed.found ?? []);
  if (found.length > 0) return found;
  diagnosis.note([named.unseen ?? labelled.unseen]);
  return undefined;
}

function serves(lease: Lease, namespace: string | undefined): boolean {
  const advert = leaderMetadataOf(lease);
  const served = typeof advert === 'object' ? advert.namespace : undefined;
  return !served || !namespace || served === namespace;
}

/** Undefined, with a warning, if the published settings are of no use. */
function controllersBy(
  diagnosis: Diagnosis,
  operator: OperatorName,
  advert: LeaderMetadata | 'unreadable',
) {
  const definition = definitionOf(OPERATORS[operator]);
  const { version, settings } = advert === 'unreadable' ? ({} as Partial<LeaderMetadata>) : advert;
  if (version && version !== definition.version) {
    diagnosis.warnings.add(
      `The ${operator} operator is version ${version} and this command is ${definition.version ?? ''}, so they may decide differently.`,
    );
  }
  const parts = settings && definition.build(settings);
  if (parts && !('errors' in parts)) return parts.controllers;
  const why = parts ? ` (${describeFieldErrors(parts.errors)})` : '';
  diagnosis.warnings.add(
    `This command cannot use the settings on the ${operator} operator's Lease${why}, and assumes the defaults.`,
  );
  return undefined;
}

export async function leaderOf(
  diagnosis: Diagnosis,
  operator: OperatorName,
  object: KubeObject,
): Promise<Leader> {
  const { namespace } = object.metadata;
  const leases = await leasesOf(diagnosis, operator, namespace);
  const [lease] = (leases ?? [])
    .filter((one) => serves(one, namespace))
    .sort((a, b) => expiryOf(b) - expiryOf(a));
  const advert = lease && leaderMetadataOf(lease);
  const held = lease && expiryOf(lease) < diagnosis.now ? 'lapsed' : advert ? 'headway' : 'other';
  const is = lease ? held : leases ? 'none' : 'unseen';

  const why = {
    other: `The ${operator} operator's Lease is held by ${lease?.spec?.holderIdentity ?? ''}, which is not Headway`,
    lapsed: `The ${operator} operator's Lease has no settings`,
    none: `No ${operator} operator has a Lease`,
  };
  if (!advert && is !== 'headway' && is !== 'unseen')
    diagnosis.warnings.add(`${why[is]}; default settings are assumed.`);
  const place = lease?.metadata.namespace ?? USUAL_NAMESPACE;
  const upstreamPods =
    (await kindUpstreamPodsOf(diagnosis, operator, object, place)) ??
    (is === 'lapsed' || is === 'none'
      ? await upstreamPodsOf(diagnosis, operator, [place], namespace)
      : undefined);
  if (upstreamPods) diagnosis.warnings.add(describeUpstreamPods(upstreamPods));
  const controllers =
    (advert && controllersBy(diagnosis, operator, advert)) ??
    usualControllers(operator, await gangFlagsFor(diagnosis, object));
  return { operator, is, lease, upstreamPods, controllers };
}

/** `undone` is what the operator should have done by now, if anything. */
export function absenceOf(
  diagnosis: Diagnosis,
  { operator, is, lease, upstreamPods }: Leader,
  object: KubeObject,
  undone: string | undefined,
): Finding | undefined {
  const common = {
    reason: 'NoOperator' as const,
    facts: undone ? [`Its next step would be to ${undone}.`] : [],
    wakes: 'an operator taking the Lease',
  };
  if (upstreamPods) {
    const standby = standbyFindingOf(diagnosis, upstreamPods, undone);
    return standby && { ...common, ...standby };
  }
  if (is === 'none' && undone) {
    return {
      ...common,
      object: refOf(object),
      message: `No ${operator} operator holds the Lease ${leaseNameOf(operator)}, which exists in no namespace.`,
      since: timeOf(object.metadata.creationTimestamp),
      next: {
        advice: `Install or start the ${operator} operator. If it runs without leader election, read its log.`,
      },
    };
  }
  if (is !== 'lapsed' || !lease) return undefined;
  const { namespace = '', name } = lease.metadata;
  const holder = lease.spec?.holderIdentity;
  const since = timeOf(lease.spec?.renewTime);
  const how = holder
    ? `${holder} last renewed it`
    : 'its last holder gave it up, and last renewed it';
  return {
    ...common,
    object: refOf(lease),
    message: `No ${operator} operator holds the Lease ${namespace}/${name}: ${how} at ${timestamp(since ?? 0)}.`,
    since,
    next: {
      advice: 'Find out why the operator is down',
      command: diagnosis.connection.command('kubectl', 'get', 'pods', '-n', namespace),
    },
  };
}
