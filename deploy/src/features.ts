// A feature ties a condition on a chart's values to the settings that it gives the operator.

export interface Variant {
  readonly args?: readonly string[];
  readonly gates?: Readonly<Record<string, boolean>>;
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
  };
}

export function gateIsOn(gate: string, byDefault: boolean): Feature {
  return {
    words: `\`featureGates.${gate}\``,
    when: `dig "${gate}" ${literal(byDefault)} $.Values.featureGates`,
    variant: { gates: { [gate]: true } },
  };
}

export function scheme(kind: string): Feature {
  return {
    words: `\`flags.enable-scheme\` lists \`${kind}\``,
    when: `has "${kind}" (get $.Values.flags "enable-scheme")`,
    variant: { args: [`--enable-scheme=${kind}`] },
  };
}

export function framework(name: string): Feature {
  return {
    words: `\`config.integrations.frameworks\` lists \`${name}\``,
    when: `has "${name}" $.Values.config.integrations.frameworks`,
    variant: { fields: { integrations: { frameworks: [name] } } },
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

export const STALL_FEATURES: readonly Feature[] = [
  flagIs('read-pod-logs', true),
  {
    words: '`flags.force-delete-after`',
    when: 'get $.Values.flags "force-delete-after"',
    variant: { args: ['--force-delete-after=5m'] },
  },
];

const SERVED = [
  '--webhook-bind-address=:9443',
  '--register-webhooks',
  '--webhook-service-name=any',
];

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
