import { homedir } from 'node:os';
import { join } from 'node:path';
import type { OperatorName } from '@headway-k8s/api';
import { stopLocalCluster } from '@headway-k8s/cluster';
import { BACKENDS } from '@headway-k8s/cluster/internal';
import { isOperatorName, OPERATOR_NAMES } from '@headway-k8s/inspect';
import { Command, InvalidArgumentError, Option } from 'commander';
import { addCheckCommand } from './check/command.js';
import { addDoctorCommand } from './doctor/command.js';
import { addInspectCommands } from './inspect-commands.js';
import type { RackLayout } from './local/racks.js';
import { up, type UpOptions } from './local/up.js';
import { run, type RunOptions } from './run/run.js';
import { addUiCommand } from './ui/command.js';
import { printable } from './terminal/text.js';

const MAX_NODES = 5000;

function operatorList(text: string): OperatorName[] {
  const names = text
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);
  if (!names.every(isOperatorName)) {
    throw new InvalidArgumentError(`Choose from ${OPERATOR_NAMES.join(', ')}.`);
  }
  return [...new Set(names)];
}

function nodeCount(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_NODES) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 0 to ${MAX_NODES}.`);
}

function rackLayout(text: string): RackLayout {
  const [, blocks = 0, racks = 0, nodes = 0] = /^(\d+)x(\d+)x(\d+)$/i.exec(text)?.map(Number) ?? [];
  const total = blocks * racks * nodes;
  if (total > 0 && total <= MAX_NODES) return [blocks, racks, nodes];
  throw new InvalidArgumentError(
    `It must be like 2x4x8, and come to between 1 and ${MAX_NODES} Nodes.`,
  );
}

/** An unset shell variable must not come to mean the current folder, or the user's own cluster. */
function path(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}

const operatorsOption = (description: string) =>
  new Option('--operators <names>', description).argParser(operatorList);

const clusterOptions = () => [
  new Option(
    '--backend <name>',
    'what provides the cluster (default: local on Linux, k3s elsewhere)',
  ).choices(BACKENDS),
  new Option(
    '--pods <mode>',
    'how Pods run; by default as processes on the local backend, and as containers on the others',
  ).choices(['process', 'container', 'simulated']),
  new Option('--nodes <count>', 'Nodes to register (default: 1)').argParser(nodeCount),
  new Option('--racks <BxRxN>', 'register B blocks, each of R racks of N Nodes')
    .argParser(rackLayout)
    .conflicts('nodes'),
  new Option('--crds <dir>', "install this folder's CRDs in place of Headway's").argParser(path),
  new Option('--config <file>', "the queue's Configuration file, such as Kueue's").argParser(path),
  new Option('--stall-policy <file>', 'what every operator does about a stalled job').argParser(
    path,
  ),
];

const stateOption = (description: string) =>
  new Option('--state-dir <dir>', description).argParser(path);

/** The command line. `self` is this program's path, with which it starts more of itself. */
export function commands(self: string): Command {
  const stateHome = process.env.XDG_STATE_HOME || join(homedir(), '.local/state');
  const usualState = () =>
    stateOption("the folder of the cluster's kubeconfig, kubectl and logs").default(
      join(stateHome, 'headway'),
    );

  const headway = new Command('headway')
    .description('Run batch ML jobs on Kubernetes, or on a local cluster that needs no Docker.')
    .exitOverride()
    .configureOutput({
      outputError: (text, write) =>
        write(`headway: ${printable(text.replace(/^error: /, '').trim())}\n`),
    });

  const runCommand = headway
    .command('run')
    .description("apply manifests, show the jobs' progress and logs, and exit with their result")
    .argument('<file...>', 'YAML or JSON manifests')
    .addOption(
      new Option('--kubeconfig <file>', 'use this cluster as it is, in place of a throwaway one')
        .argParser(path)
        .conflicts([
          'operators',
          'pods',
          'nodes',
          'racks',
          'crds',
          'config',
          'stallPolicy',
          'stateDir',
        ]),
    )
    .action(async (files: string[], options: RunOptions) => {
      if (!(await run(files, options, self))) process.exitCode = 1;
    });
  for (const option of [
    operatorsOption('operators to start, separated by commas (default: those the files need)'),
    ...clusterOptions(),
    stateOption("keep the throwaway cluster's logs in this folder"),
  ]) {
    runCommand.addOption(option);
  }

  const upCommand = headway
    .command('up')
    .description('start a cluster with the operators')
    .option('-d, --detach', 'leave it running in the background')
    .option('--kubeconfig <file>', 'the cluster of --backend existing, or a running kind one', path)
    .option('--host-address <ip>', "this machine's address, as an existing cluster reaches it")
    .addOption(
      new Option(
        '--demo',
        'fill it with teams, racks and simulated jobs, and serve the web page',
      ).conflicts(['kubeconfig', 'operators', 'pods', 'nodes', 'racks', 'crds', 'config']),
    )
    .action((options: UpOptions) => up(options, self));
  const everyOperator = operatorsOption('operators to start, separated by commas').default(
    OPERATOR_NAMES,
    OPERATOR_NAMES.join(),
  );
  for (const option of [everyOperator, ...clusterOptions(), usualState()]) {
    upCommand.addOption(option);
  }

  headway
    .command('down')
    .description('stop what `up` started')
    .addOption(usualState())
    .action(async ({ stateDir }: { stateDir: string }) => {
      const stopped = await stopLocalCluster(stateDir);
      console.error(
        printable(stopped ? 'The cluster has stopped.' : `No cluster is running in ${stateDir}.`),
      );
    });

  addInspectCommands(headway);
  addUiCommand(headway, self);
  addCheckCommand(headway);
  addDoctorCommand(headway);
  return headway;
}
