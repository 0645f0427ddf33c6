import { crds, type OperatorName } from '@headway-k8s/api';
import { defineKind, type Kind, type KubeObject } from '@headway-k8s/core';
import { Snapshot } from '@headway-k8s/core/internal';
import { readOnce, type Connection, type Listing, type Selection } from '@headway-k8s/inspect';

/** The kinds whose CRDs come with an operator, in the versions that it reads. */
export function ownKindsOf(operator: OperatorName): Kind[] {
  return crds([operator]).map(({ spec: { group, names, scope, versions } }) =>
    defineKind({
      group,
      kind: names.kind,
      plural: names.plural,
      namespaced: scope === 'Namespaced',
      version: versions.find(({ storage }) => storage)?.name ?? '',
    }),
  );
}

/** One run of `doctor`: each list is made once, and all that could not be read is kept. */
export class DoctorContext {
  readonly unseen = new Set<string>();
  /** For what admission rules read. */
  readonly snapshot: Snapshot;
  private readonly listings = new Map<string, Promise<Listing<KubeObject>>>();

  constructor(readonly connection: Connection) {
    this.snapshot = new Snapshot(connection.client, connection.discovery.notInstalled);
  }

  async list<T extends KubeObject>(kind: Kind<T>, selection: Selection = {}): Promise<Listing<T>> {
    const id = JSON.stringify([kind, selection]);
    const listing = this.listings.get(id) ?? readOnce(this.connection).list(kind, selection);
    this.listings.set(id, listing);
    const { found, unseen } = await listing;
    if (unseen) this.unseen.add(unseen);
    return { found: found as T[], unseen };
  }

  /** In every namespace, or failing that in as many of these as can be read. */
  async search<T extends KubeObject>(
    kind: Kind<T>,
    selection: Selection,
    likely: readonly string[],
  ): Promise<Listing<T>> {
    const everywhere = await this.list(kind, selection);
    if (!everywhere.unseen) return everywhere;
    const reader = readOnce(this.connection);
    const some = await Promise.all(
      [...new Set(likely)].map((namespace) => reader.list(kind, { ...selection, namespace })),
    );
    return { ...everywhere, found: some.flatMap(({ found }) => found) };
  }
}
