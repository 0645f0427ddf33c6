import { describe, expect, test } from '@jest/globals';
import { manifestContextOf } from '../jobs.fixture.js';
import { podManifest, serviceManifest } from './manifests.js';

const replicaOf = ({ job }, at) => ({
  group: job.group(at.split('/')[0]),
  index: Number(at.split('/')[1]),
});
const podOf = (context, at) => podManifest(context, replicaOf(context, at));
const envOf = (context, at, container = 0) =>
  (podOf(context, at).spec.containers[container].env ?? [])
    .map(({ name, value }) => `${name}=${value}`)
    .join(' ');

const TRAIN = { jobMode: 'MXTrain' };
const ownPort = (name, containerPort) => ({ ports: [{ name, containerPort }] });

describe('the environment, in order', () => {
  const elasticPolicy = {
    minReplicas: 2,
    maxReplicas: 3,
    maxRestarts: 0,
    nProcPerNode: 4,
    rdzvId: 'id',
    standalone: true,
    rdzvConf: [
      { key: 'a', value: '1' },
      { key: 'b', value: '2' },
    ],
  };
  // prettier-ignore
  test.each([
    ['PyTorchJob', { Master: ownPort('pytorchjob-port', 7), Worker: 2 }, { nprocPerNode: '2' }, 'Worker/1',
      'PYTHONUNBUFFERED=1 MASTER_PORT=7 PET_MASTER_PORT=7 MASTER_ADDR=j-master-0 PET_MASTER_ADDR=j-master-0 WORLD_SIZE=6 RANK=2 PET_NODE_RANK=2 PET_NPROC_PER_NODE=2 PET_NNODES=3'],
    ['PyTorchJob', { Master: { env: [{ name: 'RANK', value: 'own' }] } }, {}, 'Master/0',
      'RANK=own PYTHONUNBUFFERED=1 MASTER_PORT=23456 PET_MASTER_PORT=23456 MASTER_ADDR=j-master-0 PET_MASTER_ADDR=j-master-0 WORLD_SIZE=1 RANK=0 PET_NODE_RANK=0 PET_NPROC_PER_NODE=auto PET_NNODES=1'],
    ['PyTorchJob', { Worker: { env: [{ name: 'MASTER_ADDR', value: 'own' }] } }, {}, 'Worker/0',
      'MASTER_ADDR=own PYTHONUNBUFFERED=1 PET_NPROC_PER_NODE=auto PET_NNODES=1'],
    ['PyTorchJob', { Worker: 2 }, { elasticPolicy }, 'Worker/1',
      'PYTHONUNBUFFERED=1 PET_RDZV_ENDPOINT=j-worker-0:23456 PET_RDZV_BACKEND=c10d PET_NNODES=2:3 PET_MAX_RESTARTS=0 PET_NPROC_PER_NODE=4 PET_RDZV_ID=id PET_RDZV_CONF=a=1,b=2 PET_STANDALONE= TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1'],
    ['PyTorchJob', { Worker: 2 }, { elasticPolicy: { maxReplicas: 5, rdzvBackend: 'etcd', rdzvHost: 'h', rdzvPort: 9 } }, 'Worker/0',
      'PYTHONUNBUFFERED=1 PET_NPROC_PER_NODE=auto PET_RDZV_ENDPOINT=h:9 PET_RDZV_BACKEND=etcd PET_NNODES=5:5 TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1'],
    ['TFJob', { Worker: 1 }, {}, 'Worker/0', ''],
    ['TFJob', { worker: 1, Evaluator: 1, ps: 1 }, {}, 'PS/0',
      'TF_CONFIG={"cluster":{"evaluator":["j-evaluator-0.ns.svc:2222"],"ps":["j-ps-0.ns.svc:2222"],"worker":["j-worker-0.ns.svc:2222"]},"task":{"type":"ps","index":0},"environment":"cloud"}'],
    ['TFJob', { Worker: 2, PS: 1 }, { enableDynamicWorker: true }, 'Worker/1',
      'TF_CONFIG={"cluster":{"worker":{"1":"j-worker-1.ns.svc:2222"},"ps":["j-ps-0.ns.svc:2222"]},"task":{"type":"worker","index":1}}'],
    ['TFJob', { Worker: 1, PS: 2 }, { enableDynamicWorker: true }, 'PS/1',
      'TF_CONFIG={"cluster":{"worker":{},"ps":["j-ps-1.ns.svc:2222"]},"task":{"type":"ps","index":1}}'],
    ['XGBoostJob', { Master: 1, Worker: 2 }, {}, 'Worker/0',
      'MASTER_PORT=9999 MASTER_ADDR=j-master-0 WORLD_SIZE=3 RANK=1 PYTHONUNBUFFERED=1 WORKER_PORT=9999 WORKER_ADDRS=j-worker-0,j-worker-1'],
    ['XGBoostJob', { Master: 1 }, {}, 'Master/0', 'MASTER_PORT=9999 MASTER_ADDR=j-master-0 WORLD_SIZE=1 RANK=0 PYTHONUNBUFFERED=1'],
    ['JAXJob', { Worker: 2 }, {}, 'Worker/1', 'PYTHONUNBUFFERED=1 COORDINATOR_PORT=6666 COORDINATOR_ADDRESS=j-worker-0 NUM_PROCESSES=2 PROCESS_ID=1'],
    ['PaddleJob', { Worker: 2 }, {}, 'Worker/0', 'PYTHONUNBUFFERED=1 PADDLE_JOB_ID=j PADDLE_NNODES=2 POD_IP_DUMMY=undefined PADDLE_MASTER=$(POD_IP_DUMMY):36543'],
    ['PaddleJob', { Master: 2, Worker: 1 }, {}, 'Master/1', 'PYTHONUNBUFFERED=1 PADDLE_JOB_ID=j PADDLE_NNODES=3 PADDLE_MASTER=j-master-0:36543 PADDLE_SERVER_NUM=1'],
    ['PaddleJob', { Master: 1, Worker: 1 }, { elasticPolicy: { maxRestarts: 2 } }, 'Worker/0', 'PYTHONUNBUFFERED=1 PADDLE_JOB_ID=j PADDLE_NNODES=2 PADDLE_MASTER=j-master-0:36543 PADDLE_TRAINER_NUM=1 PADDLE_MAX_RESTART=2'],
    ['MXJob', { Worker: 1 }, TRAIN, 'Worker/0',
      'MX_CONFIG={"cluster":{"worker":[{"url":"j-worker-0","port":9091}]},"labels":{"worker":""},"task":{"type":"worker","index":0}} DMLC_PS_ROOT_PORT=0 DMLC_PS_ROOT_URI= DMLC_NUM_SERVER=0 DMLC_NUM_WORKER=1 DMLC_ROLE=worker DMLC_USE_KUBERNETES=1 DMLC_WORKER_ID=0'],
    ['MPIJob', { Launcher: { env: [{ name: 'I_MPI_HYDRA_BOOTSTRAP', value: 'own' }] } }, {}, 'Launcher/0',
      'I_MPI_HYDRA_BOOTSTRAP=own OMPI_MCA_plm_rsh_agent=/etc/mpi/kubexec.sh OMPI_MCA_orte_default_hostfile=/etc/mpi/hostfile NVIDIA_VISIBLE_DEVICES= NVIDIA_DRIVER_CAPABILITIES= I_MPI_HYDRA_BOOTSTRAP_EXEC=/etc/mpi/kubexec.sh'],
  ])('%s %j %j, in %s', (kind, types, spec, at, expected) => {
    expect(envOf(manifestContextOf(kind, types, spec), at)).toBe(expected);
  });

  test("a sidecar gets PyTorch's variables, but not TensorFlow's", () => {
    const types = { Worker: { replicas: 2, more: [{ name: 'sidecar', image: 'i' }] } };
    expect(envOf(manifestContextOf('PyTorchJob', types), 'Worker/0', 1)).toContain('RANK=0');
    expect(envOf(manifestContextOf('TFJob', types), 'Worker/0', 1)).toBe('');
  });

  test('a cluster domain follows .svc', () => {
    expect(
      envOf(
        manifestContextOf('TFJob', { Worker: 2 }, {}, { 'cluster-domain': ['corp.local'] }),
        'Worker/0',
      ),
    ).toContain('j-worker-1.ns.svc.corp.local:2222');
  });
});

test.each([
  ['PyTorchJob', { Master: 1, Worker: 1 }, ['Master/0']],
  ['PyTorchJob', { Worker: 2 }, ['Worker/0']],
  ['TFJob', { Chief: 1, Worker: 1 }, ['Chief/0']],
  ['TFJob', { PS: 1, Worker: 2 }, ['Worker/0']],
  ['PaddleJob', { Worker: 2 }, []],
  ['MXJob', { Scheduler: 1, Server: 2 }, ['Server/0', 'Server/1']],
  ['MPIJob', { Launcher: 1, Worker: 1 }, ['Launcher/0']],
])('of a %s %j, the master role is on %j', (kind, types, expected) => {
  const context = manifestContextOf(kind, types, kind === 'MXJob' ? TRAIN : {});
  const all = Object.entries(types).flatMap(([type, count]) =>
    Array.from({ length: count }, (_, index) => `${type}/${index}`),
  );
  expect(
    all.filter(
      (at) => podOf(context, at).metadata.labels['training.kubeflow.org/job-role'] === 'master',
    ),
  ).toEqual(expected);
});

test('a field of a template that we have never heard of reaches the Pod', () => {
  expect(
    podOf(manifestContextOf('JAXJob', { Worker: { future: { deep: [1] } } }), 'Worker/0').spec
      .containers[0].future,
  ).toEqual({ deep: [1] });
});

test('a Service lists each port once, and names them all', () => {
  const context = manifestContextOf('JAXJob', {
    Worker: { ports: [{ containerPort: 6666 }, { containerPort: 53, protocol: 'UDP' }] },
  });
  expect(serviceManifest(context, replicaOf(context, 'Worker/0')).spec.ports).toEqual([
    { name: 'jaxjob-port', port: 6666 },
    { name: 'udp-53', port: 53, protocol: 'UDP' },
  ]);
});
