import {
  readGates,
  unknownFields,
  type FieldError,
  type OperatorSettings,
} from '@headway-k8s/core';

export const GATES = {
  defaults: { RestartJob: false, ElasticJobSet: false },
  alwaysOff: ['InPlaceRestart'],
};

export type JobSetGates = Readonly<typeof GATES.defaults>;

export function readSettings(given: OperatorSettings): {
  gates: JobSetGates;
  errors: FieldError[];
} {
  const errors = unknownFields(given, []);
  return { gates: readGates(GATES, given, errors), errors };
}
