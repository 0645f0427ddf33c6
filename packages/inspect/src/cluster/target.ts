// The objects that a command is about.
import { Workload } from '@headway-k8s/api';
import { controllerOf, type Kind, type KubeObject } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { ownVersionOf } from '@headway-k8s/jobs';
import type { Connection } from './connection.js';
import { isExactly } from './ref.js';

export interface Target {
  /** As it was typed. */
  readonly kind: string;
  readonly name: string;
}

async function inItsOwnVersion(client: Connection['client'], kind: Kind, object: KubeObject) {
  const own = ownVersionOf(object);
  const converted = own && !isExactly(object, own) && (await client.get(own, object.metadata));
  return converted ? { kind: own, object: converted } : { kind, object };
}

export async function readTarget(
  { client, discovery, namespace }: Connection,
  target: Target,
): Promise<{ readonly kind: Kind; readonly object: KubeObject }> {
  const kind = discovery.resolve(target.kind);
  const object = await client.get(kind, { name: target.name, namespace });
  if (object) return inItsOwnVersion(client, kind, object);
  const where = kind.namespaced ? ` in namespace ${namespace}` : '';
  throw new UserError(`there is no ${kind.kind} "${target.name}"${where}`);
}

/** Reads the target, or its job if it is a Workload. */
export async function readJob(connection: Connection, target: Target) {
  const found = await readTarget(connection, target);
  const owner = isExactly(found.object, Workload) ? controllerOf(found.object) : undefined;
  const kind = owner && connection.discovery.kindOf(owner);
  if (!kind) return found;
  const { namespace } = connection;
  const object = await connection.client.get(kind, { name: owner.name, namespace });
  return object?.metadata.uid === owner.uid ? { kind, object } : found;
}
