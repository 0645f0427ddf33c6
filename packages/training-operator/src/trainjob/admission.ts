import { TrainJob, type TrainingRuntime } from '@headway-k8s/api';
import { defineMutation, defineValidation, newErrors } from '@headway-k8s/core';
import { timestamp, type AdmissionRule } from '@headway-k8s/core';
import { findRuntime, patchesOf, readRuntime, renderTrainJob } from '@headway-k8s/jobs';
import { RUNTIME_KINDS, RUNTIME_USES } from '@headway-k8s/jobs';
import { changeErrors, contentOf } from './spec/changes.js';
import { runtimeErrors } from './spec/validate-runtime.js';
import { trainJobErrors } from './spec/validate.js';

const operations = ['CREATE', 'UPDATE'] as const;

/** No other update needs the webhooks, so none is held up while they are down. */
const SPEC_IS_NEW = {
  name: 'spec-is-new',
  expression: "request.operation == 'CREATE' || object.?spec != oldObject.?spec",
};

const stampPatches = defineMutation<TrainJob>({
  name: 'defaulter.trainjob.trainer.kubeflow.org',
  kind: TrainJob,
  operations,
  reinvocationPolicy: 'IfNeeded',
  matchConditions: [
    SPEC_IS_NEW,
    { name: 'has-patches', expression: 'object.?spec.?runtimePatches.hasValue()' },
  ],
  mutate({ spec }, { old, view }) {
    const now = timestamp(view.now());
    for (const patch of spec?.runtimePatches ?? []) {
      const was = old && patchesOf(old).find(({ manager }) => manager === patch.manager);
      if (!was) patch.time ??= now;
      else patch.time = contentOf(was) === contentOf(patch) ? was.time : now;
    }
  },
});

const validateJob = defineValidation<TrainJob>({
  name: 'validator.trainjob.trainer.kubeflow.org',
  kind: TrainJob,
  operations,
  refusesAs: 'Forbidden',
  uses: RUNTIME_USES,
  matchConditions: [SPEC_IS_NEW],
  validate(job, { old, view }) {
    const rendered = (one: TrainJob) => renderTrainJob(one, findRuntime(one, view));
    return [
      ...newErrors((one) => trainJobErrors(rendered(one)), job, old),
      ...(old ? changeErrors(rendered(job), old) : []),
    ];
  },
});

function errorsOfRuntime({ spec }: TrainingRuntime) {
  const { runtime, errors } = readRuntime(spec);
  return errors ?? runtimeErrors(runtime);
}

const validateRuntimes = RUNTIME_KINDS.map((kind) =>
  defineValidation<TrainingRuntime>({
    name: `validator.${kind.kind.toLowerCase()}.trainer.kubeflow.org`,
    kind,
    operations,
    refusesAs: 'Forbidden',
    // A runtime may be applied together with the operator. Each job checks its runtime again.
    failurePolicy: 'Ignore',
    validate: (runtime, { old }) => newErrors(errorsOfRuntime, runtime, old),
  }),
);

export const trainJobAdmission: readonly AdmissionRule[] = [
  stampPatches,
  validateJob,
  ...validateRuntimes,
];
