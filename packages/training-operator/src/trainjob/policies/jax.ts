import { openRendezvousPort, RANK, RENDEZVOUS_PORT, setVariables, trainerOf } from './policy.js';
import type { Policy, Variables } from './policy.js';

export const jax: Policy = {
  field: 'jax',
  takesNumProcPerNode: false,
  apply(context) {
    const trainer = trainerOf(context);
    if (!trainer) return;
    const variables: Variables = {
      JAX_NUM_PROCESSES: trainer.nodes,
      JAX_PROCESS_ID: RANK,
      JAX_COORDINATOR_ADDRESS: `${trainer.head}:${RENDEZVOUS_PORT}`,
    };
    // Trainer lets a job set these itself.
    const own = context.spec.trainer?.env ?? [];
    const rest = Object.entries(variables).filter(([key]) => !own.some(({ name }) => name === key));
    setVariables(trainer.container, Object.fromEntries(rest), own);
    openRendezvousPort(trainer.container);
  },
};
