import { gpusIn, openRendezvousPort, RANK, RENDEZVOUS_PORT } from './policy.js';
import { setVariables, trainerOf, type Policy, type Variables } from './policy.js';

export const xgboost: Policy = {
  field: 'xgboost',
  reserved: ['DMLC_TRACKER_URI', 'DMLC_TRACKER_PORT', 'DMLC_TASK_ID', 'DMLC_NUM_WORKER'],
  takesNumProcPerNode: false,
  apply(context) {
    const trainer = trainerOf(context);
    if (!trainer) return;
    const variables: Variables = {
      DMLC_TRACKER_URI: trainer.head,
      DMLC_TRACKER_PORT: RENDEZVOUS_PORT,
      DMLC_TASK_ID: RANK,
      DMLC_NUM_WORKER: trainer.nodes * Math.max(1, gpusIn(trainer.container)),
    };
    setVariables(trainer.container, variables, context.spec.trainer?.env);
    openRendezvousPort(trainer.container);
  },
};
