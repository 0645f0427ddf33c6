// What to do about each cause: its reason's advice, with the command to run.
import { describeReason, type Advice, type Command } from '@headway-k8s/core';
import { WAIT_REASONS } from '@headway-k8s/jobs';
import type { CommandLine } from '../cluster/connection.js';
import type { Diagnosis } from './diagnosis.js';
import type { Cause, Finding, Step } from './report.js';

/** Kubernetes says who refuses only in its message, so these match its words. */
const BY_REFUSER: readonly (readonly [RegExp, Advice])[] = [
  [
    /exceeded quota|failed quota/,
    {
      advice: "Free or raise the namespace's quota.",
      command: { verb: 'describe', all: 'resourcequota' },
    },
  ],
  [
    /failed calling webhook/,
    { advice: 'Have the webhook that is named started, or its configuration removed.' },
  ],
  [
    /denied (the )?request|is forbidden/,
    {
      advice:
        'Change the job as the refusal asks, or have the webhook or policy that is named changed.',
    },
  ],
];

/** Another operator, or a later release of ours, may have reasons that are not known here. */
const UNKNOWN: Advice = { advice: 'See its conditions and Events.', command: { verb: 'describe' } };

function adviceFor({ reason, message, advice }: Finding): Advice {
  const described = describeReason(WAIT_REASONS, reason);
  const mayQuote = described?.quotesRefusal ?? !described;
  const [, byRefuser] = (mayQuote && BY_REFUSER.find(([words]) => words.test(message))) || [];
  return advice ?? byRefuser ?? described ?? UNKNOWN;
}

function commandLine(
  diagnosis: Diagnosis,
  { object, blockers = [] }: Finding,
  command: Command,
): CommandLine | undefined {
  const { verb, about, all, flags = [] } = command;
  if (all)
    return diagnosis.connection.command('kubectl', verb, all, '-n', object.namespace ?? 'default');
  const target = blockers.find(({ kind }) => about === 'blocker' || kind === about) ?? object;
  // A wait that is read from an annotation has no blockers, and the job must not be deleted instead.
  if (verb === 'delete' && about && target === object && object.kind !== about) return undefined;
  return diagnosis.command(verb === 'logs' ? 'headway' : 'kubectl', verb, target, ...flags);
}

function stepFor(diagnosis: Diagnosis, finding: Finding): Step {
  const { advice, command } = adviceFor(finding);
  return {
    advice: advice.replaceAll('`', ''),
    command: command && commandLine(diagnosis, finding, command),
  };
}

export function nextStep(diagnosis: Diagnosis, finding: Finding): Pick<Cause, 'next' | 'command'> {
  const { advice, command } = finding.next ?? stepFor(diagnosis, finding);
  return { next: command ? `${advice.replace(/\.$/, '')}: ${command}` : advice, command };
}
