// What differs between the operators' charts. The rest follows from what each operator declares.
import type { OperatorName } from '@headway-k8s/api';
import type { Operator } from '@headway-k8s/core';
import { definitionOf } from '@headway-k8s/core/internal';
import { frameworkName, GATED_KINDS, JOB_KINDS_BY_NAME } from '@headway-k8s/jobs';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { trainingOperator } from '@headway-k8s/training-operator';
import {
  declaredFeatures,
  flagIs,
  FORCE_DELETION,
  framework,
  OWN_JOB_KINDS,
  VISIBILITY,
} from './features.js';
import type { Feature, Variant } from './features.js';

export const OPERATOR_NAMES = [
  'jobset',
  'training',
  'ray',
  'queue',
] as const satisfies OperatorName[];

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
  /** Flags that the chart offers in another form. */
  readonly hiddenFlags?: readonly string[];
  readonly config?: Readonly<Record<string, object>>;
}

const FRAMEWORKS = [...JOB_KINDS_BY_NAME.map(({ kind }) => kind), ...GATED_KINDS].map(
  frameworkName,
);

const listOf = (items: object, usual: readonly string[]) => ({
  type: 'array',
  minItems: 1,
  items,
  default: usual,
});
const matching = (pattern: string) => ({ type: 'string', pattern });

/** With the features that no declaration shows. */
const PARTICULARS: readonly Packaging[] = [
  { name: 'jobset', operator: jobSetOperator, webhooks: 'required', features: [] },
  {
    name: 'training',
    operator: trainingOperator,
    webhooks: 'on',
    features: [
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
  },
  {
    name: 'ray',
    operator: rayOperator,
    webhooks: 'on',
    webhookArgs: ['--enable-webhooks'],
    features: [],
    hiddenFlags: ['enable-webhooks', 'enable-batch-scheduler'],
  },
  {
    name: 'queue',
    operator: queueOperator,
    webhooks: 'required',
    least: framework('batch/job').variant,
    features: [...FRAMEWORKS.map(framework), OWN_JOB_KINDS, VISIBILITY],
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

export const PACKAGINGS = PARTICULARS.map((own): Packaging => {
  const { features, least } = declaredFeatures(definitionOf(own.operator), own.hiddenFlags ?? []);
  return {
    ...own,
    features: [...features, ...own.features, FORCE_DELETION],
    least: { ...least, ...own.least },
  };
});
