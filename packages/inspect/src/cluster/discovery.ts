import { defineKind, type Kind, type NotInstalled } from '@headway-k8s/core';
import { whyNotServed } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';

/** An entry of the API server's aggregated discovery document. */
export interface ApiGroup {
  readonly metadata?: { readonly name?: string };
  /** The preferred one first. */
  readonly versions?: readonly {
    readonly version: string;
    readonly resources?: readonly {
      readonly resource: string;
      readonly responseKind?: { readonly kind?: string };
      readonly scope: string;
      readonly singularResource?: string;
      readonly shortNames?: readonly string[];
    }[];
  }[];
}

interface Entry {
  readonly kind: Kind;
  readonly names: readonly (string | undefined)[];
  readonly shortNames: readonly string[];
}

/** The name by which kubectl cannot mistake a kind, such as `jobs.batch`. */
export const resourceName = ({ plural, group }: Kind) => (group ? `${plural}.${group}` : plural);

/** The kinds that a cluster serves, in its own order of preference. */
export class Discovery {
  private readonly entries: readonly Entry[];

  constructor(groups: readonly ApiGroup[]) {
    this.entries = groups.flatMap(({ metadata: { name: group = '' } = {}, versions = [] }) =>
      versions.flatMap(({ version, resources = [] }) =>
        resources.map(({ resource: plural, responseKind, scope, singularResource, shortNames }) => {
          const kind = responseKind?.kind ?? '';
          const namespaced = scope === 'Namespaced';
          return {
            kind: defineKind({ group, version, kind, plural, namespaced }),
            names: [plural, singularResource, kind.toLowerCase()],
            shortNames: shortNames ?? [],
          };
        }),
      ),
    );
  }

  /** As kubectl reads it: `JobSet`, `jobsets`, `cq`, `jobs.batch` or `jobs.v1.batch`. */
  resolve(typed: string): Kind {
    const [name = '', ...rest] = typed.toLowerCase().split('.');
    const qualifier = rest.join('.');
    const inGroup = this.entries.filter(
      ({ kind: { group, version } }) =>
        rest.length === 0 ||
        [group, `${version}.${group}`].some((whole) => `${whole}.`.startsWith(`${qualifier}.`)),
    );
    const found =
      inGroup.find(({ names }) => names.includes(name)) ??
      inGroup.find(({ shortNames }) => shortNames.includes(name));
    if (name && found) return found.kind;
    throw new UserError(`the cluster has no kind "${typed}"; is its CRD installed?`);
  }

  /** The kind of an object, or of an owner reference. */
  kindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): Kind | undefined {
    const [version, group = ''] = apiVersion.split('/').reverse();
    const served = this.entries
      .map((entry) => entry.kind)
      .filter((one) => one.kind === kind && one.group === group);
    return served.find((one) => one.version === version) ?? served[0];
  }

  /** Each of a group's kinds, in its preferred version. */
  kindsIn(group: string): Kind[] {
    const all = this.entries.map(({ kind }) => kind).filter((kind) => kind.group === group);
    return all.filter((kind) => kind === all.find(({ plural }) => plural === kind.plural));
  }

  /** Why a kind cannot be read in this version, or undefined if it can. */
  readonly notInstalled = (kind: Kind): NotInstalled | undefined => {
    const served = this.entries
      .filter((entry) => entry.kind.plural === kind.plural && entry.kind.group === kind.group)
      .map((entry) => entry.kind.version);
    if (served.includes(kind.version)) return undefined;
    const crd = `the CRD ${resourceName(kind)}`;
    if (served.length === 0)
      return { reason: 'CRDNotInstalled', message: `${crd} is not installed` };
    const message = `${crd} does not serve ${kind.version}; it serves ${served.join(', ')}`;
    return { reason: whyNotServed(kind), message };
  };
}
