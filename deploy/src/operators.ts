// What differs between the operators' charts. The rest follows from what each operator declares.
import { crds } from '@headway-k8s/api';
import type { Operator } from '@headway-k8s/core';
import { frameworkName, JOB_KINDS } from '@headway-k8s/jobs';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { trainingOperator } from '@headway-k8s/training-operator';
import { flagIs, framework, gateIsOn, OWN_JOB_KINDS, scheme, STALL_FEATURES } from './features.js';
import type { Feature, Variant } from './features.js';

export const OPERATOR_NAMES = ['jobset', 'training', 'ray', 'queue'] as const;
export type OperatorName = (typeof OPERATOR_NAMES)[number];

export interface Packaging {
  readonly name: OperatorName;
  readonly operator: Operator;
  /** `required` where some manifests would run wrongly without them. */
  readonly webhooks: 'required' | 'on';
  readonly webhookArgs?: readonly string[];
  /** With as few features as it can run with. */
  readonly least?: Variant;
  /** The values that change its rights. */
  readonly features: readonly Feature[];
  /** Flags that its values file sets, with their schemas. The others take any text. */
  readonly flags?: Readonly<Record<string, object>>;
  /** Flags that the chart offers in another form. */
  readonly hiddenFlags?: readonly string[];
  /** Fields of its Configuration file that stand for a flag which changes its rights. */
  readonly flagFields?: Readonly<Record<string, string>>;
  readonly config?: Readonly<Record<string, object>>;
}

const lowerKinds = (name: OperatorName) =>
  crds([name]).map(({ spec }) => spec.names.kind.toLowerCase());
const SCHEMES = lowerKinds('training');
const FRAMEWORKS = JOB_KINDS.map(({ kind }) => frameworkName(kind));

const onOrOff = (isOn: boolean) => ({ type: 'boolean', default: isOn });
const listOf = (items: object, usual: readonly string[]) => ({
  type: 'array',
  minItems: 1,
  items,
  default: usual,
});
const matching = (pattern: string) => ({ type: 'string', pattern });

const PARTICULARS: readonly Packaging[] = [
  { name: 'jobset', operator: jobSetOperator, webhooks: 'required', features: [] },
  {
    name: 'training',
    operator: trainingOperator,
    webhooks: 'on',
    least: scheme('tfjob').variant,
    features: [
      ...SCHEMES.map(scheme),
      {
        ...flagIs('gang-scheduler-name', 'volcano'),
        when: 'eq (lower (get $.Values.flags "gang-scheduler-name")) "volcano"',
      },
      {
        ...flagIs('gang-scheduler-name', 'scheduler-plugins'),
        words: '`flags.gang-scheduler-name` names another scheduler',
        when: 'not (has (lower (get $.Values.flags "gang-scheduler-name")) (list "" "volcano"))',
      },
    ],
    flags: {
      'enable-scheme': listOf({ enum: SCHEMES }, SCHEMES),
      'gang-scheduler-name': { type: 'string', default: '' },
    },
  },
  {
    name: 'ray',
    operator: rayOperator,
    webhooks: 'on',
    webhookArgs: ['--enable-webhooks'],
    least: {
      args: ['--enable-token-auth=false', '--enable-autoscaler=false'],
      gates: { RayCronJob: false },
    },
    features: [
      flagIs('enable-token-auth', true),
      flagIs('enable-autoscaler', true),
      flagIs('use-kubernetes-proxy', true),
      flagIs('batch-scheduler', 'volcano'),
      flagIs('batch-scheduler', 'scheduler-plugins'),
      gateIsOn('RayCronJob', true),
      gateIsOn('RayClusterNetworkPolicy', false),
      gateIsOn('GCSFaultToleranceEmbeddedStorage', false),
    ],
    flags: {
      'enable-token-auth': onOrOff(true),
      'enable-autoscaler': onOrOff(true),
      'use-kubernetes-proxy': onOrOff(false),
      'batch-scheduler': {
        enum: ['', 'volcano', 'scheduler-plugins', 'yunikorn', 'kai-scheduler'],
        default: '',
      },
    },
    hiddenFlags: ['enable-webhooks', 'enable-batch-scheduler'],
    flagFields: {
      batchScheduler: 'batch-scheduler',
      enableBatchScheduler: 'batch-scheduler',
      useKubernetesProxy: 'use-kubernetes-proxy',
    },
  },
  {
    name: 'queue',
    operator: queueOperator,
    webhooks: 'required',
    // Kueue knows this kind, and Headway queues none of it.
    least: framework('pod').variant,
    features: [...FRAMEWORKS.map(framework), OWN_JOB_KINDS],
    config: {
      integrations: {
        type: 'object',
        required: ['frameworks'],
        properties: {
          frameworks: {
            description: 'The kinds to queue. It gets rights over no others.',
            ...listOf({ type: 'string' }, FRAMEWORKS),
          },
        },
      },
      headway: {
        properties: {
          jobKinds: {
            type: 'array',
            items: {
              required: ['apiVersion', 'plural'],
              properties: {
                apiVersion: matching('^[a-z0-9.-]+/[a-z0-9]+$'),
                plural: matching('^[a-z0-9-]+$'),
              },
            },
          },
        },
      },
    },
  },
];

/** With the stall policy's flags, which every operator has. */
export const PACKAGINGS = PARTICULARS.map((own): Packaging => ({
  ...own,
  features: [...own.features, ...STALL_FEATURES],
  flags: { ...own.flags, 'read-pod-logs': onOrOff(true), 'force-delete-after': { type: 'string' } },
}));
