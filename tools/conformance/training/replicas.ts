// A manifest as upstream's contract reads it. Nothing in this folder imports the operator.

export const P = 'training.kubeflow.org/';

// prettier-ignore
export const KINDS = {
  PyTorchJob: { map: 'pytorchReplicaSpecs', container: 'pytorch', portName: 'pytorchjob-port', port: 23456, restart: 'OnFailure', leaders: ['master', 'worker'] },
  TFJob: { map: 'tfReplicaSpecs', container: 'tensorflow', portName: 'tfjob-port', port: 2222, restart: 'Never', leaders: ['chief', 'master', 'worker'] },
  MPIJob: { map: 'mpiReplicaSpecs', restart: 'Never', leaders: ['launcher'] },
  XGBoostJob: { map: 'xgbReplicaSpecs', container: 'xgboost', portName: 'xgboostjob-port', port: 9999, restart: 'Never', leaders: ['master'] },
  PaddleJob: { map: 'paddleReplicaSpecs', container: 'paddle', portName: 'master', port: 36543, restart: 'OnFailure', leaders: ['master'] },
  JAXJob: { map: 'jaxReplicaSpecs', container: 'jax', portName: 'jaxjob-port', port: 6666, restart: 'Never', leaders: ['worker'] },
  MXJob: { map: 'mxReplicaSpecs', container: 'mxnet', portName: 'mxjob-port', port: 9091, restart: 'Never', leaders: ['server'] },
};

function portsOf({ container, portName, port }, template) {
  const { ports = [] } = template.spec.containers.find(({ name }) => name === container) ?? {};
  const isComplete = !portName || ports.some(({ name }) => name === portName);
  return isComplete ? ports : [...ports, { name: portName, containerPort: port }];
}

/** One entry for each Pod. `key` is its type as the manifest spells it. */
export function replicasOf({ kind, metadata, spec }) {
  const facts = KINDS[kind];
  return Object.entries(spec[facts.map]).flatMap(
    ([key, { replicas = 1, restartPolicy, template }]) => {
      const type = key.toLowerCase();
      const ports = portsOf(facts, template);
      return Array.from({ length: replicas }, (_, index) => ({
        name: `${metadata.name}-${type === 'launcher' ? type : `${type}-${index}`}`,
        key,
        type,
        index,
        template,
        restartPolicy: restartPolicy ?? facts.restart,
        ports,
        port: ports.find(({ name }) => name === facts.portName)?.containerPort,
      }));
    },
  );
}

export const ofType = (job, wanted: string) =>
  replicasOf(job).filter(({ type }) => type === wanted);

/** Whether its Pod has the label `job-role: master`. */
export function leads(job, { type, index }) {
  const leader = KINDS[job.kind].leaders.find((candidate) => ofType(job, candidate).length > 0);
  return type === leader && (type !== 'worker' || index === 0);
}
