// Masks what is generated or allocated, and leaves out what no operator wrote.
import { mapValues } from '../conformance/queue/objects.js';
import { without } from '../conformance/compare.js';
import { withoutChance } from './chance.js';

const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z/g;
const ADDRESSES = /^(podIP|serviceIP|clusterIPs?|nodePort)$/;
const TOKEN_VOLUME = /(?<=^kube-api-access-)\w{5}$/;

const isCustom = ({ apiVersion }) =>
  /^(ray\.io|(trainer\.)?kubeflow\.org|\w+\.x-k8s\.io)\//.test(apiVersion);
const lastWordOf = (name?: string) => name?.split('-').at(-1);

/** The parts of names that are random, or come from a UID or the time. */
function generatedIn({ kind, metadata, status }) {
  const { name, generateName, labels, ownerReferences } = metadata;
  const isOfCron = ownerReferences?.some((owner) => owner.kind.endsWith('CronJob'));
  const isOfService = ownerReferences?.some((owner) => owner.kind === 'RayService');
  return [
    generateName && name.slice(-5),
    (kind === 'Workload' || isOfCron || (kind === 'RayCluster' && isOfService)) && lastWordOf(name),
    lastWordOf(labels?.['ray.io/worker-group-replica-name']),
    ...(kind === 'RayJob' ? [status?.jobId, status?.rayClusterName].map(lastWordOf) : []),
  ].filter(Boolean);
}

function statusOf({ metadata, status }) {
  const aged = (part) =>
    'observedGeneration' in part
      ? {
          ...part,
          observedGeneration:
            part.observedGeneration === metadata.generation ? '<current>' : '<earlier>',
        }
      : part;
  return { ...aged(status), conditions: status.conditions?.map(aged) };
}

/** Less what Kubernetes and the script wrote, which is no operator's doing. */
function operatorsPart(object) {
  const { kind, metadata, spec, status, data } = object;
  const isRandom = kind === 'Secret' && metadata.ownerReferences;
  return {
    ...object,
    metadata: {
      ...without(metadata, /^(uid|resourceVersion|generation|managedFields|creationTimestamp)$/),
      annotations: without(metadata.annotations, /^simulate\.|^(pv|volume)\..*kubernetes\.io\//),
      finalizers: metadata.finalizers?.filter((name) => !name.includes('kubernetes.io/')) ?? [],
    },
    spec: spec && without(spec, /^(nodeName|volumeName)$/),
    status: isCustom(object) && status ? statusOf(object) : undefined,
    data: isRandom ? mapValues(data, (value) => `<${atob(value).length} bytes>`) : data,
  };
}

/** By `Kind name`. Those that then have one name are numbered, by their labels and then their age. */
export function normalise(objects): Record<string, object> {
  const generated = [...new Set(objects.flatMap(generatedIn))];
  const mask = (text: string) =>
    generated.reduce((rest, part) => rest.replaceAll(part, '*'.repeat(part.length)), text);
  const keyOf = ({ kind, metadata }) => `${kind} ${mask(metadata.name)}`;
  const uids = new Map(objects.map((one) => [one.metadata.uid, `<uid of ${keyOf(one)}>`]));
  const nodePorts = new Map(
    objects
      .flatMap(({ spec }) => spec?.ports ?? [])
      .map(({ name, nodePort }) => [String(nodePort), `<node port ${name}>`]),
  );
  const stable = (text: string) =>
    mask(text.replace(/\w{8}(-\w{4}){3}-\w{12}/g, (uid) => uids.get(uid) ?? '<uid>'))
      .replace(TIME, '<time>')
      .replace(TOKEN_VOLUME, '*****');

  const cleaned = objects.map((object) =>
    JSON.parse(JSON.stringify(operatorsPart(withoutChance(object))), (key, value) => {
      if (ADDRESSES.test(key) && String(value) !== 'None') return '<allocated>';
      if (key === 'endpoints') return mapValues(value, (port) => nodePorts.get(port) ?? port);
      return typeof value === 'string' ? stable(value) : value;
    }),
  );

  const labelsOf = ({ metadata }) => JSON.stringify(without(metadata.labels, /headway\.dev\//));
  const named = {};
  for (const object of cleaned.toSorted((a, b) => labelsOf(a).localeCompare(labelsOf(b))))
    (named[keyOf(object)] ??= []).push(object);
  return Object.fromEntries(
    Object.entries(named).flatMap(([key, all]) =>
      all.map((object, index) => [index ? `${key} #${index + 1}` : key, object]),
    ),
  );
}
