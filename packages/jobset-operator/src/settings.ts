import type { FieldError, OperatorSettings } from '@headway-k8s/core';

export interface Gates {
  readonly RestartJob: boolean;
  readonly ElasticJobSet: boolean;
}

export function readSettings({ fields, featureGates }: OperatorSettings): {
  gates: Gates;
  errors: FieldError[];
} {
  const { RestartJob = false, ElasticJobSet = false, InPlaceRestart, ...unknown } = featureGates;
  const errors = [
    ...Object.keys(fields).map((field) => ({ field, message: 'is not a supported field' })),
    ...Object.keys(unknown).map((gate) => ({
      field: `featureGates.${gate}`,
      message: 'is not a known feature gate',
    })),
  ];
  if (InPlaceRestart) {
    errors.push({ field: 'featureGates.InPlaceRestart', message: 'is not supported' });
  }
  return { gates: { RestartJob, ElasticJobSet }, errors };
}
