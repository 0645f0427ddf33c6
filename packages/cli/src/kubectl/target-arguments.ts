// The objects that a command is about, as they are typed.
import { UserError } from '@headway-k8s/core/runtime';
import type { Target } from '@headway-k8s/inspect';
import type { Command } from 'commander';

export function withTargetArguments(command: Command): Command {
  return command
    .argument('<job>', 'such as train, or jobset/train')
    .argument('[name]', 'the name, if the first word is the kind alone');
}

/** `NAME`, `KIND/NAME` or `KIND NAME`. */
export function parseTarget(first: string, second?: string): Target {
  const words = second === undefined ? [first] : [first, second];
  const [kind, name, ...more] = words.flatMap((word) => word.split('/'));
  if (kind && name === undefined) return { name: kind };
  if (kind && name && more.length === 0) return { kind, name };
  throw new UserError(`expected KIND/NAME, KIND NAME or NAME, not "${words.join(' ')}"`);
}

/** One `NAME`, or `KIND/NAME…`, or `KIND NAME…`. A bare word after `KIND/NAME` could be meant as either. */
export function parseTargets([first = '', ...rest]: readonly string[]): Target[] {
  if (rest.length > 0 && !first.includes('/')) return rest.map((name) => parseTarget(first, name));
  const bare = rest.find((word) => !word.includes('/'));
  if (bare !== undefined) throw new UserError(`expected KIND/NAME, not "${bare}"`);
  return [first, ...rest].map((one) => parseTarget(one));
}
