import { QueueLabel, Workload } from '@headway-k8s/api';
import { defineValidation } from '@headway-k8s/core';
import { PRIORITY_USES, priorityErrors } from '../integrations/priority.js';
import { IS_CREATE, labelIn, optionalAt } from './matching.js';

const inSpec = (object: string, field: string) => optionalAt(object, ['spec', field]);
const isChanged = (field: string) => `${inSpec('object', field)} != ${inSpec('oldObject', field)}`;

// The creation of a job's Workload is skipped, which saves a call for each job. The controller
// lowers the priority of one that only claims to be a job's.
const IS_NEW_WITH_CLASS = `!${labelIn('object', QueueLabel.jobUid)}.hasValue() && ${inSpec('object', 'priorityClassRef')}.hasValue()`;

export const priorityRule = defineValidation({
  name: 'vworkload-priority.kb.io',
  kind: Workload,
  uses: PRIORITY_USES,
  operations: ['CREATE', 'UPDATE'],
  refusesAs: 'Forbidden',
  matchConditions: [
    {
      name: 'new-priority',
      expression: `${IS_CREATE} ? (${IS_NEW_WITH_CLASS}) : (${isChanged('priority')} || ${isChanged('priorityClassRef')})`,
    },
  ],
  validate: (workload, { old, view }) => priorityErrors(workload, old, view),
});
