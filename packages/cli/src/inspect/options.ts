// The flags that every command shares with kubectl.
import { isDnsLabel } from '@headway-k8s/core';
import { InvalidArgumentError, Option, type Command } from 'commander';

export interface ClusterOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace?: string;
}

export interface OutputOptions {
  readonly output?: 'json' | 'yaml';
}

/** An unset shell variable must not come to mean the user's current cluster. */
function filled(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

/** kubectl also takes `-n=team` and `-o=json`. */
const withoutEquals = (text: string) => text.replace(/^=/, '');

function namespaceName(text: string): string {
  if (isDnsLabel(withoutEquals(text))) return withoutEquals(text);
  throw new InvalidArgumentError('It is not the name of a namespace.');
}

function format(text: string): string {
  if (['json', 'yaml'].includes(withoutEquals(text))) return withoutEquals(text);
  throw new InvalidArgumentError('Choose json or yaml.');
}

export function withClusterOptions(command: Command): Command {
  return command
    .option('-n, --namespace <name>', "default: the context's", namespaceName)
    .option('--context <name>', "default: the kubeconfig's current one", filled)
    .option('--kubeconfig <file>', 'default: $KUBECONFIG, or ~/.kube/config', filled);
}

export const outputOption = () =>
  new Option('-o, --output <format>', 'json or yaml, in place of text').argParser(format);
