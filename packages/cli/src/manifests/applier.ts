import { setTimeout as sleep } from 'node:timers/promises';
import {
  CustomResourceDefinition,
  keyOf,
  Namespace,
  ServiceAccount,
  type Kind,
  type KubeObject,
} from '@headway-k8s/core';
import { hasCode, messageOf } from '@headway-k8s/core/internal';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';
import type { Say } from '../terminal/screen.js';
import { KindLookup } from './kind-lookup.js';
import { titleOf, type FileObject } from './read.js';

const MANAGER = 'headway';
const SETTLE_MS = 15_000;
const POLL_MS = 100;
const DROPPED_FIELD = /^(unknown|duplicate) field /;

/** An object from a file, with its kind and namespace as this cluster has them. */
export interface Placed extends FileObject {
  readonly kind: Kind;
}

export function refusal({ place, object }: FileObject, cause: unknown): UserError {
  return new UserError(`${place}: ${titleOf(object)}: ${messageOf(cause)}`);
}

/** Sends the objects of files to a cluster. A refusal names the file, the line and the object. */
export class Applier {
  private readonly discovery: KindLookup;
  private readonly places = new Map<string, string>();
  private hasAddedKinds = false;

  constructor(
    private readonly client: ApiClient,
    private readonly say: Say,
  ) {
    this.discovery = new KindLookup(client);
  }

  async place(entries: readonly FileObject[]): Promise<Placed[]> {
    const placed: Placed[] = [];
    for (const entry of entries) {
      const { apiVersion, metadata } = entry.object;
      const find = () => this.discovery.kindOf(entry.object);
      const kind = await (this.hasAddedKinds ? soon(find) : find());
      if (!kind)
        throw refusal(entry, `the cluster has no kind ${entry.object.kind} in ${apiVersion}`);

      const namespace = kind.namespaced
        ? metadata.namespace || this.client.defaultNamespace
        : undefined;
      if (metadata.name) {
        const id = `${kind.plural}.${kind.group} ${keyOf({ namespace, name: metadata.name })}`;
        const earlier = this.places.get(id);
        if (earlier) throw refusal(entry, `it is also at ${earlier}`);
        this.places.set(id, entry.place);
      }
      placed.push({
        ...entry,
        kind,
        object: { ...entry.object, metadata: { ...metadata, namespace } },
      });
    }
    return placed;
  }

  /** Resolves each object's kind and namespace, and dry-runs it. */
  async check(entries: readonly FileObject[]): Promise<Placed[]> {
    const placed = await this.place(entries);
    for (const entry of placed) await this.send(entry, 'apply', true);
    return placed;
  }

  async apply(entry: Placed): Promise<void> {
    const stored = await this.send(entry, 'apply', false);
    this.say(`${titleOf(stored)}: applied`);
    this.hasAddedKinds ||= stored.kind === CustomResourceDefinition.kind;
    if (stored.kind === Namespace.kind) await this.awaitAccount(stored.metadata.name);
  }

  /** Dry-runs a create, as if the object's name were free. */
  async checkNew(entry: Placed): Promise<void> {
    await this.send(entry, 'create', true).catch((error: unknown) => {
      if (!hasCode((error as Error).cause, 409)) throw error;
    });
  }

  create(entry: Placed): Promise<KubeObject> {
    return this.send(entry, 'create', false);
  }

  private async send(
    entry: Placed,
    verb: 'apply' | 'create',
    dryRun: boolean,
  ): Promise<KubeObject> {
    const { kind, object } = entry;
    // An object that was saved from a cluster has these fields, and the server refuses a create with them.
    const { uid, resourceVersion, managedFields, ...metadata } = object.metadata;
    const { name } = metadata;
    const warnings: string[] = [];
    const call = {
      dryRun,
      manager: MANAGER,
      onWarning: (warning: string) => warnings.push(warning),
    };
    try {
      const stored = await (verb === 'apply' && name
        ? this.client.apply(kind, { ...object, metadata: { ...metadata, name } }, call)
        : this.client.create(kind, { ...object, metadata }, call));
      const dropped = warnings.filter((warning) => DROPPED_FIELD.test(warning));
      if (dropped.length > 0) throw new Error(dropped.join(', '));
      for (const warning of dryRun ? [] : warnings)
        this.say(`${titleOf(stored)}: ${warning}`, 'waiting');
      return stored;
    } catch (cause) {
      // A misspelt field is often why another is missing.
      const dropped = hasCode(cause, 400, 403, 422)
        ? warnings.filter((w) => DROPPED_FIELD.test(w))
        : [];
      throw Object.assign(refusal(entry, [...dropped, messageOf(cause)].join('; ')), { cause });
    }
  }

  /** A new namespace refuses Pods until it has its ServiceAccount. */
  private async awaitAccount(namespace: string): Promise<void> {
    await soon(() => this.client.get(ServiceAccount, { namespace, name: 'default' })).catch(
      () => undefined,
    );
  }
}

async function soon<T>(find: () => Promise<T | undefined>): Promise<T | undefined> {
  const end = Date.now() + SETTLE_MS;
  for (;;) {
    const found = await find();
    if (found || Date.now() > end) return found;
    await sleep(POLL_MS);
  }
}
