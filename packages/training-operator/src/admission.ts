import type { TrainingJob } from '@headway-k8s/api';
import {
  defineValidation,
  errorIf,
  newErrors,
  type AdmissionRule,
  type FieldError,
} from '@headway-k8s/core';
import { otherManagerOf } from '@headway-k8s/jobs';
import type { Framework } from './spec/framework.js';
import { readJob } from './spec/read.js';
import { jobErrors } from './spec/validate.js';

export function errorsOf(framework: Framework, object: TrainingJob): FieldError[] {
  const { job, errors } = readJob(framework, object);
  return errors ?? jobErrors(framework, job);
}

export function admissionOf(framework: Framework): AdmissionRule {
  const { kind, version } = framework.kind;
  const name = [kind.toLowerCase(), version === 'v1' ? [] : version].flat().join('-');
  return defineValidation<TrainingJob>({
    name: `validator.${name}.training-operator.kubeflow.org`,
    kind: framework.kind,
    operations: ['CREATE', 'UPDATE'],
    refusesAs: 'Forbidden',
    validate: (object, { old }) => [
      ...newErrors((job) => errorsOf(framework, job), object, old),
      ...errorIf(
        old && otherManagerOf(framework.jobKind, old) !== otherManagerOf(framework.jobKind, object),
        'spec.runPolicy.managedBy',
        'cannot be changed',
      ),
    ],
  });
}
