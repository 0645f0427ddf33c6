// What to do about each cause: the catalogue's advice, with a command or a sharper word.
import { Workload } from '@headway-k8s/api';
import { adviceFor, listedAs, type Reason } from '../reasons/catalogue.js';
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
type Steps = Readonly<Partial<Record<Reason, Step>>>;

const edit: Step = ({ on }) => on('', 'edit');
const describeBlocker: Step = ({ on, finding }) =>
  on(finding.blockers?.[0]?.kind ?? '', 'describe');

/** Each follows its reason's advice. */
const COMMANDS: Steps = {
  ExceedsMaxQuota: ({ on }) => on('ClusterQueue', 'describe'),
  NamespaceNotSelected: describeBlocker,
  LocalQueueDoesNotExist: ({ here }) => here('get', 'localqueues'),
  Inadmissible: ({ here }) => here('describe', 'localqueues'),
  AdmissionChecksPending: ({ on }) => on('AdmissionCheck', 'describe'),
  WorkloadFinished: ({ on }) => on(Workload.kind, 'delete'),
  PodGroupPending: ({ on }) => on('PodGroup', 'describe'),
  PodGroupUnschedulable: ({ on }) => on('PodGroup', 'describe'),
  NodeLost: ({ on }) => on('Node', 'delete'),
  NameTaken: describeBlocker,
  SubdomainTaken: describeBlocker,
  DashboardUnreachable: ({ on }) => on('Pod', 'logs'),
  InvalidSpec: edit,
  InvalidJob: edit,
  InvalidWorkload: edit,
  InvalidRayClusterSpec: edit,
  InvalidRayJobSpec: edit,
  InvalidRayCronJobSpec: edit,
};

const REFUSED = /^cannot (create|update|delete) |exceeded quota|denied (the )?request|is forbidden/;

/** A refusal has the API server's words, which say who refuses. */
const liftRefusal: Step = ({ here, finding: { message } }) => {
  if (/exceeded quota|failed quota/.test(message))
    return `Free or raise the namespace's quota: ${here('describe', 'resourcequota')}`;
  if (message.includes('failed calling webhook'))
    return 'Have the webhook that is named started, or its configuration removed.';
  return 'Change the job as the refusal asks, or have the webhook or policy that is named changed.';
};

/** These have the words of a refusal, and another remedy. */
const NOT_REFUSALS: readonly (Reason | undefined)[] = [
  ...(['NameTaken', 'NamespaceTerminating', 'WriteConflict', 'APIServerUnreachable'] as const),
  ...(['Forbidden', 'LogsUnreadable', 'Failed', 'RequeueBackoff', 'Deactivated'] as const),
];

/** Where the message tells apart cases that the advice has to cover at once. */
function sharperStep(listed: Reason | undefined, context: Context): string | undefined {
  const { on, finding } = context;
  const { message, blockers: [blocker] = [] } = finding;
  switch (listed) {
    case 'LocalQueueIsInactive':
    case 'ClusterQueueDoesNotExist':
    case 'ClusterQueueIsInactive':
      return message.includes('does not exist')
        ? `Have ${blocker?.kind ?? 'it'} ${blocker?.name ?? ''} created, or name one that exists.`
        : `Have its owner look at it: ${describeBlocker(context)}`;
    case 'NodeLost':
      return message.includes('no longer exists')
        ? 'Wait: within about a minute, Kubernetes removes the Pods of a Node that is gone.'
        : undefined;
    case 'PodStuckTerminating':
      return message.includes('finalizer')
        ? `See that the finalizer's controller runs: ${on('Pod', 'describe')}`
        : `Once you know that it has stopped: ${on('Pod', 'delete', '--force', '--grace-period=0')}`;
    default:
      return REFUSED.test(message) && !NOT_REFUSALS.includes(listed)
        ? liftRefusal(context)
        : undefined;
  }
}

export function nextStep(inquiry: Inquiry, finding: Finding): string {
  const { object, blockers = [], next } = finding;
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
  const listed = listedAs(finding.reason);
  const sharper = next ?? sharperStep(listed, context);
  if (sharper) return sharper;
  // Someone else's operator, or a later release of ours, may have reasons of its own.
  if (!listed) return `See its conditions and Events: ${context.on('', 'describe')}`;
  const advice = adviceFor(listed);
  const command = COMMANDS[listed]?.(context);
  return command ? `${advice.replace(/\.$/, '')}: ${command}` : advice;
}
