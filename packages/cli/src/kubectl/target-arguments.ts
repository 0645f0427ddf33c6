// The objects that a command is about, as they are typed.
import { UserError } from '@headway-k8s/core/runtime';
import type { Target } from '@headway-k8s/inspect';
import type { Command } from 'commander';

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
