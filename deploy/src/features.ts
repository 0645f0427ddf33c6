// A feature ties a condition on a chart's values to the settings that it gives the operator.
import { describeFieldErrors, type OperatorSettings } from '@headway-k8s/core';
import { usesOf, type definitionOf } from '@headway-k8s/core/internal';

type Definition = ReturnType<typeof definitionOf>;

export interface Variant {
  readonly args?: readonly string[];
  readonly gates?: Readonly<Record<string, boolean>>;
  /** Set for what only an operator that serves every namespace does. */
  readonly isClusterWide?: boolean;
  /** The operator's own fields of a Configuration file. */
  readonly fields?: Readonly<Record<string, unknown>>;
}

export interface Feature {
  /** The condition, for the docs. */
  readonly words: string;
  /** The condition, as a pipeline of a Helm template. */
  readonly when: string;
  /** Laid over the operator's least settings. */
  readonly variant: Variant;
  /** The flag that `when` reads, which the values file therefore sets. */
  readonly flag?: string;
  /** Set for one of a list. It replaces the choice in the least settings, and so cannot count on its rights. */
  readonly isChoice?: boolean;
  /** Settings in `variant` whose rights another feature grants. */
  readonly over?: Variant;
  /** Makes `when` a list to repeat the rules over, with these texts replaced in them. */
  readonly forEach?: Readonly<Record<string, string>>;
}

const literal = JSON.stringify;

export function flagIs(flag: string, value: string | true): Feature {
  return {
    words: value === true ? `\`flags.${flag}\`` : `\`flags.${flag}\` is \`${value}\``,
    when: `eq (get $.Values.flags "${flag}") ${literal(value)}`,
    variant: { args: [`--${flag}=${String(value)}`] },
    flag,
  };
}

function gateIsOn(gate: string, byDefault: boolean): Feature {
  return {
    words: `\`featureGates.${gate}\``,
    when: `dig "${gate}" ${literal(byDefault)} $.Values.featureGates`,
    variant: { gates: { [gate]: true } },
  };
}

function flagLists(flag: string, value: string): Feature {
  return {
    words: `\`flags.${flag}\` lists \`${value}\``,
    when: `has "${value}" (get $.Values.flags "${flag}")`,
    variant: { args: [`--${flag}=${value}`] },
    flag,
  };
}

export function framework(name: string): Feature {
  return {
    words: `\`config.integrations.frameworks\` lists \`${name}\``,
    when: `has "${name}" $.Values.config.integrations.frameworks`,
    variant: { fields: { integrations: { frameworks: [name] } } },
    isChoice: true,
  };
}

export const OWN_JOB_KINDS: Feature = {
  words: '`config.headway.jobKinds` has it',
  when: 'dig "headway" "jobKinds" list $.Values.config',
  forEach: { 'your.group': '{{ dir .apiVersion }}', yourkinds: '{{ .plural }}' },
  variant: {
    fields: {
      headway: {
        version: 'v1',
        jobKinds: [
          {
            apiVersion: 'your.group/v1',
            kind: 'YourKind',
            plural: 'yourkinds',
            suspend: 'spec.suspend',
            podSets: [{ name: 'main', template: 'spec.template' }],
            succeeded: { condition: 'Succeeded' },
            failed: { condition: 'Failed' },
          },
        ],
      },
    },
  },
};

export const FORCE_DELETION: Feature = {
  words: '`flags.force-delete-after`',
  when: 'get $.Values.flags "force-delete-after"',
  variant: { args: ['--force-delete-after=5m'] },
  flag: 'force-delete-after',
};

/** What an operator reads and writes with these settings, in a form that can be compared. */
function usesWith(definition: Definition, settings: Partial<OperatorSettings>): string {
  const parts = definition.build({
    fields: {},
    flags: {},
    featureGates: {},
    ownNamespace: 'any',
    ...settings,
  });
  if ('errors' in parts) throw new Error(describeFieldErrors(parts.errors));
  return JSON.stringify([
    ...usesOf(parts).map(({ kind, ...use }) => [kind.group, kind.plural, use]),
    ...parts.controllers.flatMap(({ sourceRights = [] }) => sourceRights),
  ]);
}

/**
 * The switches, choices and gates that change an operator's rights, found by trying each. `least`
 * has as few of them as it can run with.
 */
export function declaredFeatures(definition: Definition, hiddenFlags: readonly string[]) {
  const features: Feature[] = [];
  const least = { args: [] as string[], gates: {} as Record<string, boolean> };
  for (const { name, takes, choices = [], repeats } of definition.flags ?? []) {
    if (hiddenFlags.includes(name)) continue;
    const usesAt = (value: string) => usesWith(definition, { flags: { [name]: [value] } });
    if (takes === 'true|false' && usesAt('true') !== usesAt('false')) {
      features.push(flagIs(name, true));
      least.args.push(`--${name}=false`);
    } else if (repeats && choices.length > 0) {
      // An empty list means all, so the least is the choice that uses least.
      const [smallest] = choices.toSorted((a, b) => usesAt(a).length - usesAt(b).length);
      features.push(
        ...choices.map((choice) => ({
          ...flagLists(name, choice),
          isChoice: true,
        })),
      );
      least.args.push(`--${name}=${smallest ?? ''}`);
    } else {
      features.push(
        ...choices.filter((one) => usesAt(one) !== usesAt('')).map((one) => flagIs(name, one)),
      );
    }
  }
  for (const [gate, byDefault] of Object.entries(definition.gates?.defaults ?? {})) {
    const usesAt = (isOn: boolean) => usesWith(definition, { featureGates: { [gate]: isOn } });
    if (usesAt(true) === usesAt(false)) continue;
    features.push(gateIsOn(gate, byDefault));
    least.gates[gate] = false;
  }
  return { features, least };
}

const SERVED = [
  '--webhook-bind-address=:9443',
  '--register-webhooks',
  '--webhook-service-name=any',
];

export const VISIBILITY: Feature = {
  words: '`featureGates.VisibilityOnDemand`, without a `watchNamespace`',
  when: 'and (dig "VisibilityOnDemand" true $.Values.featureGates) (not $.Values.watchNamespace)',
  variant: { args: SERVED, isClusterWide: true },
  over: { args: SERVED, isClusterWide: true, gates: { VisibilityOnDemand: false } },
};

/** Those of every chart. */
export function sharedFeatures(webhookArgs: readonly string[] = []): Feature[] {
  const webhooks = { args: [...SERVED, ...webhookArgs, '--webhook-cert-dir=/any'] };
  return [
    { words: '`webhooks.enabled`', when: '$.Values.webhooks.enabled', variant: webhooks },
    {
      words: '`webhooks.enabled`, without a `certificateSecret`',
      when: 'and $.Values.webhooks.enabled (not $.Values.webhooks.certificateSecret)',
      variant: { args: [...SERVED, ...webhookArgs] },
      over: webhooks,
    },
    {
      words: '`metrics.enabled` and `metrics.secure`',
      when: 'and $.Values.metrics.enabled $.Values.metrics.secure',
      variant: { args: ['--metrics-bind-address=:8443', '--metrics-secure'] },
    },
  ];
}
