import { isLabelKey, Takes } from '@headway-k8s/core';

export const FLAGS = {
  checksSecrets: {
    name: 'check-secrets',
    ...Takes.boolean,
    default: 'true',
    help: 'Before a job preempts others, see that its Secrets exist. This takes [a dry run of creating them](queue-scheduling.md#a-job-that-cannot-start), and no right to read them.',
  },
};

/** Those of node-problem-detector's own configuration, and of the node monitoring agent of EKS. */
const USUAL_PROBLEMS = [
  'KernelDeadlock',
  'ReadonlyFilesystem',
  'CorruptDockerOverlay2',
  'FrequentKubeletRestart',
  'FrequentContainerdRestart',
  'FrequentDockerRestart',
  'FrequentUnregisterNetDevice',
  'KubeletUnhealthy',
  'ContainerRuntimeUnhealthy',
  'AcceleratedHardwareReady=False',
  'ContainerRuntimeReady=False',
  'KernelReady=False',
  'NetworkingReady=False',
  'StorageReady=False',
];

const span = Takes.duration({ aboveZero: true });

export const SUSPECT_FLAGS = {
  avoids: {
    name: 'avoid-suspect-nodes',
    ...Takes.boolean,
    default: 'false',
    help: 'Taint each [suspect Node](bad-nodes.md), so that it gets no new Pods. This takes the right to patch Nodes. Without it, suspects are only reported.',
  },
  maxAvoidedPercent: {
    name: 'max-avoided-nodes',
    takes: 'percentage',
    expects: 'a percentage from 0% to 100%',
    parse: (text: string) =>
      /^\d+(\.\d+)?%$/.test(text) && parseFloat(text) <= 100 ? parseFloat(text) : undefined,
    default: '10%',
    help: 'The largest share of all Nodes that is tainted as suspect, rounded down.',
  },
  retryAfterMs: {
    name: 'suspect-retry-after',
    ...span,
    default: '6h',
    help: 'How long a Node stays suspect before it is tried again.',
  },
  jobs: {
    name: 'suspect-min-jobs',
    ...Takes.count,
    parse: (text: string) => (/^[1-6]$/.test(text) ? Number(text) : undefined),
    expects: 'a whole number from 1 to 6',
    default: '2',
    help: "How many jobs must speak against a Node, whichever one tenant's jobs are left out.",
  },
  tenant: {
    name: 'suspect-tenant',
    ...Takes.oneOf('owner', ['namespace', 'cluster-queue']),
    default: 'namespace',
    help: 'What the jobs of one tenant have in common, when a Node is judged.',
  },
  goodRunMs: {
    name: 'suspect-good-run',
    ...span,
    default: '10m',
    help: 'The least time for which a job must run after a failure to have done well, unless it succeeds.',
  },
  outageSpanMs: {
    name: 'suspect-outage-span',
    ...span,
    default: '1m',
    help: 'Failures on many Nodes within this time of each other count against none.',
  },
  windowMs: {
    name: 'suspect-window',
    ...span,
    default: '24h',
    help: "How long a failure stays in its Node's history.",
  },
  problems: {
    name: 'node-problems',
    takes: 'names',
    expects: 'condition types or taint keys, separated by commas',
    parse(text: string) {
      const names = text.split(',');
      return names.every((name) => isLabelKey(name.replace(/=False$/, ''))) ? names : undefined;
    },
    default: USUAL_PROBLEMS.join(),
    help: 'The [conditions and taints](bad-nodes.md#what-monitors-report) that are evidence against a Node. Write `Type=False` for a condition that is bad when false.',
  },
};
