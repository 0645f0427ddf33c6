// The flags that every command shares with kubectl.
import { isDnsLabel } from '@headway-k8s/core';
import type { ClusterOptions } from '@headway-k8s/inspect';
import { InvalidArgumentError, Option, type Command } from 'commander';

export interface OutputOptions {
  readonly output?: 'json' | 'yaml';
}

export interface ListOptions extends ClusterOptions, OutputOptions {
  readonly allNamespaces?: boolean;
}

/** An unset shell variable must not come to mean the user's current cluster. */
export function filled(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

/** kubectl also takes `-n=team` and `-o=json`. */
export const withoutEquals = (text: string) => text.replace(/^=/, '');

function namespaceName(text: string): string {
  if (isDnsLabel(withoutEquals(text))) return withoutEquals(text);
  throw new InvalidArgumentError('It is not the name of a namespace.');
}

/** "a, b or c". */
const alternatives = (words: readonly string[]) =>
  new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(words);

export function withClusterOptions(
  command: Command,
  ofNamespace = "default: the context's",
): Command {
  return command
    .option('-n, --namespace <name>', ofNamespace, namespaceName)
    .option('--context <name>', "default: the kubeconfig's current one", filled)
    .option('--kubeconfig <file>', 'default: $KUBECONFIG, or ~/.kube/config', filled);
}

export const allNamespacesOption = (description: string) =>
  new Option('-A, --all-namespaces', description).conflicts('namespace');

const LEADING_FLAG =
  /^(?:(-n|--namespace|--context|--kubeconfig)$|-n.|--(?:namespace|context|kubeconfig)=)/;

/** kubectl also takes these flags before the command, which is where an alias puts them. */
export function commandFirst(words: readonly string[]): string[] {
  let at = 0;
  for (let flag; (flag = LEADING_FLAG.exec(words[at] ?? ''));) at += flag[1] ? 2 : 1;
  return [...words.slice(at, at + 1), ...words.slice(0, at), ...words.slice(at + 1)];
}

/** `more` are a command's own formats. */
export function outputOption(...more: readonly string[]): Option {
  const formats = ['json', 'yaml', ...more];
  return new Option('-o, --output <format>', 'in place of the usual text')
    .choices(formats)
    .argParser((text: string) => {
      if (formats.includes(withoutEquals(text))) return withoutEquals(text);
      throw new InvalidArgumentError(`Choose ${alternatives(formats)}.`);
    });
}
