// The one object that a command is about.
import type { Kind, KubeObject } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import type { Command } from 'commander';
import type { Connection } from './connection.js';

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
