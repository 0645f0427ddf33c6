// The Pods that Spark makes. Their memory is the heap and an overhead, which Kueue leaves out.
import type { Container, PodTemplateSpec } from '@headway-k8s/core';
import type { SparkRole, SparkSpec } from './spec.js';

const MIN_OVERHEAD_MIB = 384;
const DEFAULT_MEMORY = '1g';
const DEFAULT_EXECUTORS = 2;
const UNITS = ['', 'k', 'm', 'g', 't', 'p'];

/** A size as the JVM writes it, such as `512m`, in MiB. NaN if it is malformed. */
function mebibytes(text: string | undefined, bareUnit = 'm'): number {
  if (text === undefined) return 0;
  const [, digits, unit = bareUnit] = /^(\d+)(?:([kmgtp])b?|()b)?$/i.exec(text.trim()) ?? [];
  return Math.ceil(
    Number(digits) * 1024 ** (UNITS.indexOf(/\db$/i.test(text) ? '' : unit.toLowerCase()) - 2),
  );
}

export function memoryOf(spec: SparkSpec, role: SparkRole): number {
  const conf = spec.sparkConf ?? {};
  const own = spec[role] ?? {};
  const heap = mebibytes(own.memory ?? conf[`spark.${role}.memory`] ?? DEFAULT_MEMORY);
  const isJvm = spec.type !== 'Python' && spec.type !== 'R';
  const factor =
    conf[`spark.${role}.memoryOverheadFactor`] ??
    spec.memoryOverheadFactor ??
    conf['spark.kubernetes.memoryOverheadFactor'] ??
    (isJvm ? 0.1 : 0.4);
  const given = own.memoryOverhead ?? conf[`spark.${role}.memoryOverhead`];
  const least = mebibytes(conf[`spark.${role}.minMemoryOverhead`]) || MIN_OVERHEAD_MIB;
  const overhead = given ? mebibytes(given) : Math.max(Math.trunc(heap * Number(factor)), least);
  if (role === 'driver') return heap + overhead;
  const python = spec.type === 'Python' ? mebibytes(conf['spark.executor.pyspark.memory']) : 0;
  const isOffHeap = conf['spark.memory.offHeap.enabled'] === 'true';
  return (
    heap + overhead + python + (isOffHeap ? mebibytes(conf['spark.memory.offHeap.size'], '') : 0)
  );
}

export const executorsOf = ({ executor, sparkConf }: SparkSpec): number =>
  executor?.instances ?? Number(sparkConf?.['spark.executor.instances'] ?? DEFAULT_EXECUTORS);

function sparkContainer(spec: SparkSpec, role: SparkRole, given: Container | undefined): Container {
  const conf = spec.sparkConf ?? {};
  const { coreRequest, cores, gpu } = spec[role] ?? {};
  const cpu =
    coreRequest ??
    conf[`spark.kubernetes.${role}.request.cores`] ??
    cores ??
    conf[`spark.${role}.cores`] ??
    1;
  const gpus = gpu?.name && gpu.quantity ? { [gpu.name]: String(gpu.quantity) } : {};
  const requests = {
    ...given?.resources?.limits,
    ...given?.resources?.requests,
    ...gpus,
    cpu: String(cpu),
    memory: `${memoryOf(spec, role)}Mi`,
  };
  return { ...given, name: `spark-kubernetes-${role}`, resources: { requests } };
}

/** One role's Pod. `placement` has its labels, annotations, node selector, tolerations and gates. */
export function sparkPod(
  spec: SparkSpec,
  role: SparkRole,
  placement: PodTemplateSpec,
): PodTemplateSpec {
  const {
    template = {},
    sidecars = [],
    initContainers = [],
    affinity,
    priorityClassName,
  } = spec[role] ?? {};
  const own = template.spec ?? { containers: [] };
  const listed = Array.isArray(own.containers) ? (own.containers as readonly Container[]) : [];
  const main = listed.find(({ name }) => name === `spark-kubernetes-${role}`) ?? listed[0];
  return {
    metadata: {
      labels: { ...template.metadata?.labels, ...placement.metadata?.labels },
      annotations: { ...template.metadata?.annotations, ...placement.metadata?.annotations },
    },
    spec: {
      ...own,
      containers: [
        sparkContainer(spec, role, main),
        ...listed.filter((one) => one !== main),
        ...sidecars,
      ],
      initContainers: [own.initContainers ?? [], initContainers].flat(),
      nodeSelector: { ...own.nodeSelector, ...placement.spec?.nodeSelector },
      tolerations: [own.tolerations ?? [], placement.spec?.tolerations ?? []].flat(),
      schedulingGates: placement.spec?.schedulingGates,
      affinity: affinity ?? own.affinity,
      priorityClassName: priorityClassName ?? own.priorityClassName,
    },
  };
}
