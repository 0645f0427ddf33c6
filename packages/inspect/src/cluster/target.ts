// The objects that a command is about.
import { Workload } from '@headway-k8s/api';
import { controllerOf, type Kind, type KubeObject } from '@headway-k8s/core';
import { ownVersionOf } from '@headway-k8s/jobs';
import type { Connection } from './connection.js';
import { findByName, notFound, type Found } from './by-name.js';
import { isExactly } from './ref.js';

export interface Target {
  /** As it was typed. Without it, the name is looked for among the kinds of job. */
  readonly kind?: string;
  readonly name: string;
}

async function inItsOwnVersion(client: Connection['client'], kind: Kind, object: KubeObject) {
  const own = ownVersionOf(object);
  const converted = own && !isExactly(object, own) && (await client.get(own, object.metadata));
  return converted ? { kind: own, object: converted } : { kind, object };
}

export async function readTarget(connection: Connection, target: Target): Promise<Found> {
  const { client, discovery, namespace } = connection;
  if (target.kind === undefined) return findByName(connection, target.name);
  const kind = discovery.resolve(target.kind);
  const object = await client.get(kind, { name: target.name, namespace });
  if (object) return inItsOwnVersion(client, kind, object);
  throw await notFound(connection, target.name, kind);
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
