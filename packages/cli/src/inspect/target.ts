// The objects that a command is about.
import { Workload } from '@headway-k8s/api';
import { controllerOf, type Kind, type KubeObject } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import type { Command } from 'commander';
import type { Connection } from './connection.js';
import { isOfKind } from './pods.js';

export interface Target {
  /** As it was typed. */
  readonly kind: string;
  readonly name: string;
}

export function withTargetArguments(command: Command): Command {
  return command
    .argument('<kind/name>', 'such as jobset/train')
    .argument('[name]', 'the name, if the first word is the kind alone');
}

/** `KIND/NAME`, or `KIND NAME`. */
export function parseTarget(first: string, second?: string): Target {
  const words = second === undefined ? [first] : [first, second];
  const [kind, name, ...more] = words.flatMap((word) => word.split('/'));
  if (kind && name && more.length === 0) return { kind, name };
  throw new UserError(`expected KIND/NAME or KIND NAME, not "${words.join(' ')}"`);
}

/** `KIND/NAME…`, or `KIND NAME…`. */
export function parseTargets([first = '', ...rest]: readonly string[]): Target[] {
  if (first.includes('/') || rest.length === 0)
    return [first, ...rest].map((one) => parseTarget(one));
  return rest.map((name) => parseTarget(first, name));
}

export async function readTarget(
  { client, catalogue, namespace }: Connection,
  target: Target,
): Promise<{ readonly kind: Kind; readonly object: KubeObject }> {
  const kind = catalogue.resolve(target.kind);
  const object = await client.get(kind, { name: target.name, namespace });
  if (object) return { kind, object };
  const where = kind.namespaced ? ` in namespace ${namespace}` : '';
  throw new UserError(`there is no ${kind.kind} "${target.name}"${where}`);
}

/** A Workload stands for its job. */
export async function readJob(connection: Connection, target: Target) {
  const found = await readTarget(connection, target);
  const owner = isOfKind(found.object, Workload) ? controllerOf(found.object) : undefined;
  const kind = owner && connection.catalogue.kindOf(owner);
  if (!kind) return found;
  const { namespace } = connection;
  const object = await connection.client.get(kind, { name: owner.name, namespace });
  return object?.metadata.uid === owner.uid ? { kind, object } : found;
}
