// What to do about each cause.
import { Workload } from '@headway-k8s/api';
import type { Inquiry } from './inquiry.js';
import type { Finding } from './report.js';

interface Context {
  /** A kubectl command about the first blocker of this kind, or else the object that waits. */
  readonly on: (kind: string, verb: string, ...more: string[]) => string;
  /** A kubectl command in that object's namespace. */
  readonly here: (...words: string[]) => string;
  readonly finding: Finding;
}

type Step = (context: Context) => string;

const REACTIVATE = ['--type=merge', '-p', '{"spec":{"active":true}}'];

const waitItsTurn: Step = () =>
  'Wait for a job that holds quota to end, or ask for less, for a higher priority or for more quota.';

const mendQueue: Step = ({ on, finding: { blockers: [blocker] = [], message } }) =>
  message.includes('does not exist')
    ? `Have ${blocker?.kind ?? 'it'} ${blocker?.name ?? ''} created, or name one that exists.`
    : `Have its owner look at it: ${on(blocker?.kind ?? '', 'describe')}`;

const mendSpec: Step = ({ on }) => `Correct the field that is named: ${on('', 'edit')}`;

/** A refusal has the API server's words, which say who refuses. */
const liftRefusal: Step = ({ here, finding: { message } }) => {
  if (/exceeded quota|failed quota/.test(message))
    return `Free or raise the namespace's quota: ${here('describe', 'resourcequota')}`;
  if (message.includes('failed calling webhook'))
    return 'Have the webhook that is named started, or its configuration removed.';
  return 'Change the job as the refusal asks, or have the webhook or policy that is named changed.';
};

// prettier-ignore
const STEPS: Readonly<Record<string, Step>> = {
  WaitingForQuota: waitItsTurn,
  Preempted: waitItsTurn,
  Queued: () => 'Ask for the right to read Workloads and LocalQueues in this namespace.',
  ExceedsMaxQuota: ({ on }) => `Ask for less, or have the quota raised: ${on('ClusterQueue', 'describe')}`,
  ResourceNotCovered: () => 'Drop that request, or use a queue that covers the resource.',
  NoMatchingFlavor: () => "Change the job's node selector or tolerations, or use another queue.",
  NamespaceNotSelected: mendQueue,
  LocalQueueDoesNotExist: ({ here }) => `Name a queue that exists, or have this one created: ${here('get', 'localqueues')}`,
  LocalQueueIsInactive: mendQueue,
  ClusterQueueDoesNotExist: mendQueue,
  ClusterQueueIsInactive: mendQueue,
  Inadmissible: ({ here }) => `Have the queue mended, or name another: ${here('describe', 'localqueues')}`,
  AdmissionChecksPending: ({ on }) => `See that the check's controller runs: ${on('AdmissionCheck', 'describe')}`,
  RequeueBackoff: () => 'Mend what ended the last attempt, or the next will end the same way.',
  Deactivated: ({ on }) => `Queue it again: ${on(Workload.kind, 'patch', ...REACTIVATE)}`,
  CRDNotInstalled: () => 'Have that CRD installed. The job goes on by itself.',
  VersionNotServed: () => 'Have that CRD upgraded. The job goes on by itself.',
  PodGroupPending: ({ on }) => `See that the gang scheduler runs and that its queue has room: ${on('PodGroup', 'describe')}`,
  PodGroupUnschedulable: ({ on }) => `Free Nodes for the whole group, or make it smaller: ${on('PodGroup', 'describe')}`,
  PodGroupNotFound: () => 'Create the PodGroup, or correct its name in the Pod template.',
  PodUnschedulable: () => "Free or add a Node that fits, or change the Pod's requests, selector or tolerations.",
  NoNodeFits: () => 'Split the work into smaller Pods, or add a larger Node.',
  PodNotScheduled: () => 'See that the scheduler which the Pod names is running.',
  PodSchedulingGated: () => 'See that the controller which owns the gate is running.',
  ImagePullFailed: () => "Correct the image's name and tag, or its imagePullSecrets, and submit the job again.",
  OOMKilled: () => 'Raise its memory request and limit, or have it use less.',
  NodeLost: ({ on, finding }) =>
    finding.message.includes('no longer exists')
      ? 'Wait: within about a minute, Kubernetes removes the Pods of a Node that is gone.'
      : `Bring the Node back. If it is gone for good, delete it, which frees its Pods: ${on('Node', 'delete')}`,
  PodStuckTerminating: ({ on, finding }) =>
    finding.message.includes('finalizer')
      ? `See that the finalizer's controller runs: ${on('Pod', 'describe')}`
      : `Once you know that it has stopped: ${on('Pod', 'delete', '--force', '--grace-period=0')}`,
  NameTaken: ({ on, finding }) => `Rename the job, or delete what has the name if nobody needs it: ${on(finding.blockers?.[0]?.kind ?? '', 'describe')}`,
  DependencyNotMet: () => 'Wait for the earlier Jobs. Nothing is known to be wrong with them.',
  StartupOrder: () => 'Wait for the earlier Jobs. Nothing is known to be wrong with them.',
  ManagedElsewhere: () => 'Start that controller, or submit the job again without managedBy, which cannot be edited.',
  DashboardUnreachable: ({ on }) => `Read the head's log, and check that no NetworkPolicy keeps the operator out: ${on('Pod', 'logs')}`,
  KindNotServed: () => "Have the kind turned on in the operator's flags.",
  StepPending: () => "Ask again in a moment. If this lasts, read the operator's log.",
  Failed: () => 'Mend the cause, and submit the job again.',
  InvalidSpec: mendSpec,
  InvalidJob: mendSpec,
};

const REFUSED = /^cannot (create|update|delete) |exceeded quota|denied (the )?request|is forbidden/;

export function nextStep(inquiry: Inquiry, finding: Finding): string {
  const { reason, message, object, blockers = [], next } = finding;
  const context: Context = {
    finding,
    on: (kind, verb, ...more) =>
      inquiry.command(
        'kubectl',
        verb,
        blockers.find((one) => one.kind === kind) ?? object,
        ...more,
      ),
    here: (...words) =>
      inquiry.connection.command('kubectl', ...words, '-n', object.namespace ?? 'default'),
  };
  const known = Object.hasOwn(STEPS, reason) ? STEPS[reason] : undefined;
  const step = known ?? (REFUSED.test(message) ? liftRefusal : undefined);
  return next ?? step?.(context) ?? `See its conditions and Events: ${context.on('', 'describe')}`;
}
