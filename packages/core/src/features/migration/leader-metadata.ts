// What a leader publishes on its Lease, so that `headway why` can decide with the same settings.
import Type, { type Static } from 'typebox';
import type { Controller } from '../../decision/controller.js';
import type { OperatorSettings } from '../../decision/settings.js';
import type { Lease } from '../../objects/built-in-kinds.js';
import { schemaErrors } from '../../objects/schema-errors.js';

const ANNOTATION = 'headway.dev/leader';
/** Holds the operator's name, so that a Lease with a custom name can still be found. */
export const LEASE_LABEL = 'headway.dev/operator';
/** Far below the API server's limit, so that no setting can make the Lease impossible to write. */
const MAX_CHARACTERS = 16_384;

const LeaderMetadata = Type.Object({
  format: Type.Literal(1),
  /**
   * The holder that wrote this. A later holder, such as upstream, may leave the annotation in
   * place.
   */
  holder: Type.String(),
  version: Type.Optional(Type.String()),
  /** The one namespace that the leader serves, if it does not serve all. */
  namespace: Type.Optional(Type.String()),
  settings: Type.Optional(
    Type.Object({
      ownNamespace: Type.String(),
      featureGates: Type.Record(Type.String(), Type.Boolean()),
      flags: Type.Record(Type.String(), Type.Array(Type.String())),
      fields: Type.Record(Type.String(), Type.Unknown()),
    }),
  ),
});
export type LeaderMetadata = Omit<Static<typeof LeaderMetadata>, 'settings'> & {
  readonly settings?: OperatorSettings;
};

/**
 * The labels and annotations for the Lease. They include only the settings that a controller
 * `publishes`.
 */
export function leaseMetadataOf(
  operator: string,
  leader: Pick<LeaderMetadata, 'holder' | 'version' | 'namespace'>,
  { ownNamespace, featureGates, flags, fields }: OperatorSettings,
  controllers: readonly Controller[],
): Pick<Lease['metadata'], 'labels' | 'annotations'> {
  const names = new Set(controllers.flatMap(({ publishes = [] }) => publishes));
  const published = (values: object) =>
    Object.fromEntries(
      Object.entries(values).filter(
        ([name, value]) => names.has(name) && JSON.stringify(value) !== '[]',
      ),
    );
  const settings = {
    ownNamespace,
    featureGates,
    flags: published(flags),
    fields: published(fields),
  };
  const whole = JSON.stringify({ format: 1, ...leader, settings });
  const text = whole.length <= MAX_CHARACTERS ? whole : JSON.stringify({ format: 1, ...leader });
  return { labels: { [LEASE_LABEL]: operator }, annotations: { [ANNOTATION]: text } };
}

/**
 * What the Lease's holder published, or the last holder if it is free. `unreadable` may mean a
 * later format.
 */
export function leaderMetadataOf({
  metadata,
  spec,
}: Lease): LeaderMetadata | 'unreadable' | undefined {
  const text = metadata.annotations?.[ANNOTATION];
  if (text === undefined) return undefined;
  try {
    const leader = JSON.parse(text) as LeaderMetadata;
    if (spec?.holderIdentity && leader.holder !== spec.holderIdentity) return undefined;
    return schemaErrors(LeaderMetadata, leader).length === 0 ? leader : 'unreadable';
  } catch {
    return 'unreadable';
  }
}
