import { defineKind, type Kind } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';

interface Resource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

/** Finds where a cluster serves each kind. Only what it has found is remembered. */
export class KindLookup {
  private readonly found = new Map<string, readonly Resource[]>();

  constructor(private readonly client: ApiClient) {}

  async kindOf({
    apiVersion,
    kind,
  }: {
    apiVersion: string;
    kind: string;
  }): Promise<Kind | undefined> {
    const [, group = '', version] =
      /^(?:([a-z0-9][-a-z0-9.]*)\/)?([a-z0-9-]+)$/.exec(apiVersion) ?? [];
    if (!version) return undefined;
    const find = () =>
      this.found.get(apiVersion)?.find((entry) => entry.kind === kind && !entry.name.includes('/'));
    if (!find())
      this.found.set(apiVersion, await this.resources(`/${group ? 'apis' : 'api'}/${apiVersion}`));
    const resource = find();
    return (
      resource &&
      defineKind({ group, version, kind, plural: resource.name, namespaced: resource.namespaced })
    );
  }

  private async resources(path: string): Promise<readonly Resource[]> {
    try {
      return ((await this.client.request(path)) as { resources: Resource[] }).resources;
    } catch (error) {
      if (hasCode(error, 404)) return [];
      throw error;
    }
  }
}
