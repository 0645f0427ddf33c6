// The variables that follow a container's own, in order. Only the cases that samples have are here.
import { ofType, replicasOf } from './replicas.js';

const rankOf = ({ type, index }) => (type === 'master' ? 0 : index + 1);

function byType(job, describe) {
  const types = [...new Set(replicasOf(job).map(({ type }) => type))].sort();
  return Object.fromEntries(types.map((type) => [type, describe(ofType(job, type))]));
}

function pytorch(job, replica) {
  const { nprocPerNode = 'auto', elasticPolicy } = job.spec;
  const nodes = replicasOf(job).length;
  const [master] = ofType(job, 'master');
  const [worker] = ofType(job, 'worker');
  return {
    PYTHONUNBUFFERED: 1,
    ...(master && {
      MASTER_PORT: master.port,
      PET_MASTER_PORT: master.port,
      MASTER_ADDR: master.name,
      PET_MASTER_ADDR: master.name,
      WORLD_SIZE: nodes * (Number(nprocPerNode) || 1),
      RANK: rankOf(replica),
      PET_NODE_RANK: rankOf(replica),
    }),
    PET_NPROC_PER_NODE: nprocPerNode,
    ...(elasticPolicy
      ? {
          PET_RDZV_ENDPOINT: `${worker.name}:${worker.port}`,
          PET_RDZV_BACKEND: elasticPolicy.rdzvBackend,
          PET_NNODES: `${elasticPolicy.minReplicas}:${elasticPolicy.maxReplicas}`,
          PET_MAX_RESTARTS: elasticPolicy.maxRestarts,
          TORCH_DISABLE_SHARE_RDZV_TCP_STORE: 1,
        }
      : { PET_NNODES: nodes }),
  };
}

function tensorflow(job, { type, index }) {
  if (replicasOf(job).length === 1) return {};
  const cluster = byType(job, (all) =>
    all.map(({ name, port }) => `${name}.${job.metadata.namespace}.svc:${port}`),
  );
  return { TF_CONFIG: JSON.stringify({ cluster, task: { type, index }, environment: 'cloud' }) };
}

function xgboost(job, replica) {
  const [master] = ofType(job, 'master');
  const workers = ofType(job, 'worker');
  return {
    MASTER_PORT: master.port,
    MASTER_ADDR: master.name,
    WORLD_SIZE: 1 + workers.length,
    RANK: rankOf(replica),
    PYTHONUNBUFFERED: 1,
    WORKER_PORT: workers[0].port,
    WORKER_ADDRS: workers.map(({ name }) => name).join(','),
  };
}

function paddle(job, replica) {
  const [head] = ofType(job, 'worker');
  return {
    PYTHONUNBUFFERED: 1,
    PADDLE_JOB_ID: job.metadata.name,
    PADDLE_NNODES: replicasOf(job).length,
    ...(replica.name === head.name
      ? { POD_IP_DUMMY: { field: 'status.podIP' }, PADDLE_MASTER: `$(POD_IP_DUMMY):${head.port}` }
      : { PADDLE_MASTER: `${head.name}:${head.port}` }),
  };
}

function jax(job, { index }) {
  const workers = ofType(job, 'worker');
  return {
    PYTHONUNBUFFERED: 1,
    COORDINATOR_PORT: workers[0].port,
    COORDINATOR_ADDRESS: workers[0].name,
    NUM_PROCESSES: workers.length,
    PROCESS_ID: index,
  };
}

function mxnet(job, { type, index }) {
  const [scheduler] = ofType(job, 'scheduler');
  return {
    MX_CONFIG: JSON.stringify({
      cluster: byType(job, (all) => all.map(({ name, port }) => ({ url: name, port }))),
      labels: byType(
        job,
        ([{ template }]) => template.metadata?.annotations?.['tuner-server-key'] ?? '',
      ),
      task: { type, index },
    }),
    DMLC_PS_ROOT_PORT: scheduler?.port ?? 0,
    DMLC_PS_ROOT_URI: scheduler?.name ?? '',
    DMLC_NUM_SERVER: ofType(job, 'server').length,
    DMLC_NUM_WORKER: ofType(job, 'worker').length,
    DMLC_ROLE: type,
    DMLC_USE_KUBERNETES: 1,
    ...(type === 'worker' && { DMLC_WORKER_ID: index }),
  };
}

function mpi(_job, { type }) {
  if (type !== 'launcher') return {};
  return {
    OMPI_MCA_plm_rsh_agent: '/etc/mpi/kubexec.sh',
    OMPI_MCA_orte_default_hostfile: '/etc/mpi/hostfile',
    NVIDIA_VISIBLE_DEVICES: '',
    NVIDIA_DRIVER_CAPABILITIES: '',
    I_MPI_HYDRA_BOOTSTRAP: 'rsh',
    I_MPI_HYDRA_BOOTSTRAP_EXEC: '/etc/mpi/kubexec.sh',
  };
}

const BY_KIND = {
  PyTorchJob: pytorch,
  TFJob: tensorflow,
  XGBoostJob: xgboost,
  PaddleJob: paddle,
  JAXJob: jax,
  MXJob: mxnet,
  MPIJob: mpi,
};

export function addedEnv(job, replica) {
  return Object.entries(BY_KIND[job.kind](job, replica)).map(([name, value]) =>
    value.field
      ? { name, valueFrom: { fieldRef: { fieldPath: value.field } } }
      : { name, value: String(value) },
  );
}

/** Comparable whatever the API server has defaulted or dropped. */
export const envLines = (env = []) =>
  env.map(({ name, value = '', valueFrom }) =>
    valueFrom ? `${name} from ${valueFrom.fieldRef.fieldPath}` : `${name}=${value}`,
  );
