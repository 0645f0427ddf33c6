import type { Announcement } from '@headway-k8s/core';
import type { DefaultedJobContext } from '../replicas/context.js';
import { namesOtherScheduler } from './auxiliary.js';

const warning = (reason: string, message: string): Announcement => ({
  type: 'Warning',
  reason,
  message,
});

function unusedSchedulingFields({ job, settings: { gang } }: DefaultedJobContext): string[] {
  // A queue reads `priorityClass`, with or without a gang scheduler.
  const { priorityClass, ...policy } = job.runPolicy.schedulingPolicy ?? {};
  const honoured: readonly string[] = gang ? ['minAvailable', ...gang.honours] : [];
  return Object.keys(policy).filter((field) => !honoured.includes(field));
}

/** Parts of a valid job that will not act as written, or not for ever. */
export function warningsOf(context: DefaultedJobContext): Announcement[] {
  const { gang } = context.settings;
  const warnings = context.job.groups.flatMap((group) => {
    const { restartPolicy, schedulerName = '' } = group.template.spec;
    const path = `${group.path}.template.spec`;
    return [
      ...(restartPolicy
        ? [
            warning(
              'SetPodTemplateRestartPolicy',
              `${path}.restartPolicy gives way to the replicas' own, ${group.restartPolicy}.`,
            ),
          ]
        : []),
      ...(gang && namesOtherScheduler(group, gang.name)
        ? [
            warning(
              'SetPodTemplateSchedulerName',
              `${path}.schedulerName is ${schedulerName}, so ${gang.name} does not place these Pods.`,
            ),
          ]
        : []),
    ];
  });
  for (const { field, message } of context.framework.deprecations?.(context.job) ?? [])
    warnings.push(warning('DeprecatedField', `${field} ${message}.`));
  const unused = unusedSchedulingFields(context);
  const why = gang
    ? `${gang.name} has no such setting`
    : 'the operator runs without --gang-scheduler-name';
  const message = `spec.runPolicy.schedulingPolicy: ${unused.join(', ')} has no effect, as ${why}.`;
  return unused.length > 0 ? [...warnings, warning('SchedulingPolicyUnused', message)] : warnings;
}
