// The operators' settings for one run. Times are shortened, so that a run settles in minutes.
import { DEFAULT_SETTINGS, type Settings } from '@headway-k8s/core/internal';
import type { Dice } from './dice.js';

const FRAMEWORKS = [
  'batch/job',
  'pod',
  'jobset.x-k8s.io/jobset',
  'ray.io/rayjob',
  'ray.io/raycluster',
  'kubeflow.org/pytorchjob',
  'kubeflow.org/tfjob',
  'kubeflow.org/mpijob',
  'trainer.kubeflow.org/trainjob',
];

type OperatorSettings = (dice: Dice) => Partial<Pick<Settings, 'flags' | 'fields'>>;

const SETTINGS_BY_OPERATOR: Readonly<Record<string, OperatorSettings>> = {
  training: (dice) => ({
    flags: {
      'enable-scheme': ['pytorchjob,tfjob,mpijob,trainjob'],
      'gang-scheduler-name': dice.chance(0.5) ? ['volcano'] : [],
    },
  }),
  ray: () => ({
    flags: {
      'dashboard-url': ['http://ray/{cluster}'],
      'dashboard-poll-interval': ['5s'],
      'status-check-timeout': ['50s'],
      'transition-grace-period': ['50s'],
    },
  }),
  queue: (dice) => ({
    fields: {
      apiVersion: 'config.kueue.x-k8s.io/v1beta2',
      integrations: { frameworks: FRAMEWORKS },
      resources: { excludeResourcePrefixes: ['memory'] },
      ...(dice.chance(0.35) && {
        fairSharing: {
          preemptionStrategies: ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'],
        },
      }),
      waitForPodsReady: {
        timeout: dice.chance(0.3) ? '40s' : '1000h',
        requeuingStrategy: { backoffBaseSeconds: 5, backoffLimitCount: 2 },
      },
    },
  }),
};

export function settingsFor(operator: string, dice: Dice): Settings {
  const { flags, fields = {} } = SETTINGS_BY_OPERATOR[operator]?.(dice) ?? {};
  return {
    ...DEFAULT_SETTINGS,
    leaseMs: 30_000,
    renewDeadlineMs: 20_000,
    retryMs: 8000,
    healthAddress: 'off',
    metricsAddress: 'off',
    auditMs: 0,
    fields,
    flags: {
      ...flags,
      'stall-policy': ['{ maxRetries: 2, rateLimit: { actions: 2, per: 30s } }'],
      'force-delete-after': dice.chance(0.5) ? ['10s'] : [],
    },
  };
}
