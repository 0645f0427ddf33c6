// A few objects in memory, and every operator's decisions and admission rules run on them, with no I/O.
import { apiVersionOf, draftOf, keyOf, matchesSelector, timestamp } from '@headway-k8s/core';
import { definitionOf } from '@headway-k8s/core/internal';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { trainingOperator } from '@headway-k8s/training-operator';
import { asStored, isMap, own } from './storing.js';

export const NOW = Date.parse('2030-01-01T00:00:00Z');
/** The runtime takes no more of one plan. */
const WRITES_TAKEN = 250;

export const FROM_TEMPLATES = ['Pod', 'Job'];

const SETTINGS = [
  [jobSetOperator, {}, { RestartJob: true, ElasticJobSet: true }],
  [trainingOperator, { 'gang-scheduler-name': ['scheduler-plugins'] }, {}],
  [
    rayOperator,
    { 'enable-webhooks': ['true'], 'batch-scheduler': ['volcano'] },
    { RayClusterNetworkPolicy: true, GCSFaultToleranceEmbeddedStorage: true },
  ],
  [queueOperator, {}, {}],
];
const PARTS = SETTINGS.map(([operator, flags, featureGates]) =>
  definitionOf(operator).build({
    flags: { ...flags, 'stall-policy': ['action: Recommended'] },
    featureGates,
    fields: {},
    ownNamespace: 'headway-system',
  }),
);
const forKind = (list, { kind: name, apiVersion }) =>
  list.filter(({ kind }) => kind.kind === name && apiVersionOf(kind) === apiVersion);
const CONTROLLERS = PARTS.flatMap(({ controllers }) => controllers);
const RULES = PARTS.flatMap(({ admission }) => admission);
const CONVERSIONS = PARTS.flatMap(({ conversions = [] }) => conversions);

function merged(target, patch) {
  if (!isMap(patch)) return patch;
  const entries = new Map(Object.entries(isMap(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) entries.delete(key);
    else entries.set(key, merged(own(target, key), value));
  }
  return Object.fromEntries(entries);
}

function runningStatus({ spec }) {
  const state = { running: { startedAt: timestamp(NOW) } };
  return {
    phase: 'Running',
    podIP: '192.0.2.1',
    conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: timestamp(NOW) }],
    containerStatuses: spec.containers.map(({ name }) => ({ name, ready: true, state })),
  };
}

/** What one decision or rule did. */
export interface Trace {
  subject: object;
  reads: { kind: object; namespace?: string }[];
  writes: object[];
  /** The URLs that it would call. None is called. */
  urls: string[];
  outcome?: object;
}

export class Stage {
  now = NOW;
  readonly traces: Trace[] = [];
  private made = 0;

  /** By kind, then by key. */
  constructor(private readonly objects = new Map<string, Map<string, object>>()) {}

  fork() {
    const copy = new Stage(new Map([...this.objects].map(([kind, all]) => [kind, new Map(all)])));
    return Object.assign(copy, { made: this.made, now: this.now });
  }

  all(kind: string) {
    return [...(this.objects.get(kind)?.values() ?? [])];
  }

  get(kind: string, name) {
    return this.objects.get(kind)?.get(keyOf(name));
  }

  /** Gives the object as it is stored, or undefined if it is refused. */
  put(given) {
    const serial = ++this.made;
    const { name = `${given.metadata.generateName}${serial}` } = given.metadata;
    const fresh = { uid: `uid-${serial}`, creationTimestamp: timestamp(this.now), generation: 1 };
    const metadata = { ...fresh, ...given.metadata, name, resourceVersion: String(serial) };
    const object = asStored({ ...given, metadata });
    if (!object) return undefined;
    if (!this.objects.has(object.kind)) this.objects.set(object.kind, new Map());
    this.objects.get(object.kind).set(keyOf(metadata), object);
    return object;
  }

  remove({ kind, metadata }) {
    this.objects.get(kind)?.delete(keyOf(metadata));
  }

  /** Gives the object as the mutations leave it, and the validations' errors. */
  admit(given, old?) {
    const rules = forKind(RULES, given).filter(({ operations }) =>
      operations.includes(old ? 'UPDATE' : 'CREATE'),
    );
    const request = { old, view: this.viewFor(given).view };
    const draft = draftOf(given);
    for (const rule of rules) rule.mutate?.(draft, request);
    const object = draftOf(draft);
    for (const conversion of forKind(CONVERSIONS, given)) {
      conversion.downgrade(draft);
      conversion.upgrade(draft);
    }
    return { object, errors: rules.flatMap((rule) => rule.validate?.(object, request) ?? []) };
  }

  /**
   * Decides for these objects, and then for those that their writes touch. Without `withChildren`,
   * Pods and Jobs are planned but not stored, as nothing here could refuse a malformed one.
   */
  play(objects, { rounds, withChildren = false }) {
    let due = objects;
    for (let round = 0; round < rounds && due.length > 0; round++) {
      const touched = due.flatMap((one) =>
        forKind(CONTROLLERS, one).flatMap((controller) => {
          const object = this.get(one.kind, one.metadata);
          const writes = object ? this.decide(controller, object) : [];
          const stored = writes.flatMap((write) => this.apply(write, withChildren) ?? []);
          return stored.length > 0 ? [object, ...stored] : [];
        }),
      );
      due = [...new Map(touched.map((one) => [one.metadata.uid, one])).values()];
    }
  }

  settle() {
    for (let round = 0; round < 12; round++) {
      const everything = [...this.objects.keys()].flatMap((kind) => this.all(kind));
      this.play(everything, { rounds: 1, withChildren: true });
    }
  }

  private decide(controller, object) {
    const { view, trace } = this.viewFor(object);
    const { kind } = controller;
    const { outcome, status = {}, writes = [] } = controller.decide(object, view, () => []);
    trace.outcome = outcome;
    for (const gauge of controller.gauges ?? []) Array.from(gauge.read(object));
    // A list has been built whole, however little of it is taken.
    if (Array.isArray(writes)) trace.writes = writes;
    else for (const write of writes) if (trace.writes.push(write) === WRITES_TAKEN) break;
    for (const { action } of trace.writes) action?.run(callRecordedIn(trace));

    const fields = draftOf({ ...object.status, ...status });
    const isSame = JSON.stringify(fields) === JSON.stringify(object.status ?? {});
    const own = { verb: 'setStatus', kind, target: object, status: fields };
    return [...(isSame ? [] : [own]), ...trace.writes.slice(0, WRITES_TAKEN)];
  }

  private apply({ verb, kind, target, manifest, patch, status }, withChildren) {
    if (verb === 'create') {
      if (!withChildren && FROM_TEMPLATES.includes(kind.kind)) return undefined;
      if (manifest.metadata.name && this.get(kind.kind, manifest.metadata)) return undefined;
      const child = { ...draftOf(manifest), apiVersion: apiVersionOf(kind), kind: kind.kind };
      if (child.kind === 'PodGroup') return this.put({ ...child, status: { phase: 'Running' } });
      if (child.kind !== 'Pod') return this.put(child);
      const spec = { ...child.spec, nodeName: 'node' };
      return this.put({ ...child, spec, status: runningStatus(child) });
    }
    const stored = target && this.get(kind.kind, target.metadata);
    if (!stored) return undefined;
    if (verb === 'delete') return void this.remove(stored);
    if (verb === 'patch') return patch && this.put(merged(stored, draftOf(patch)));
    const kept = verb === 'applyStatus' ? stored.status : {};
    return this.put({ ...stored, status: { ...kept, ...draftOf(status) } });
  }

  private viewFor(subject) {
    const trace: Trace = { subject, reads: [], writes: [], urls: [] };
    this.traces.push(trace);
    const get = (kind, { name, namespace }) => {
      trace.reads.push({ kind, namespace });
      return this.get(kind.kind, { name, namespace: kind.namespaced ? namespace : undefined });
    };
    const view = {
      get,
      spec: (kind, name) => get(kind, name) && (get(kind, name).spec ?? {}),
      list: (kind, { namespace, labels } = {}) => {
        trace.reads.push({ kind, namespace });
        return this.all(kind.kind).filter(
          ({ metadata }) =>
            (!kind.namespaced || !namespace || metadata.namespace === namespace) &&
            matchesSelector({ matchLabels: labels }, metadata.labels),
        );
      },
      bucket: (index, key) => {
        const bucket = index.empty();
        for (const object of this.all(index.kind.kind)) {
          if (!index.keys(object).includes(key)) continue;
          for (const step of ['add', 'remove', 'add']) index[step](bucket, object);
        }
        return bucket;
      },
      poll: (source, question) => {
        void source.ask(question, callRecordedIn(trace));
        const answer = RAY_ANSWERS[source.name];
        return answer && { ok: true, answer, askedAt: this.now };
      },
      now: () => this.now,
      watchedSince: () => NOW,
      failedWrite: () => undefined,
      rateLimitedUntil: () => undefined,
      reached: (time) => time <= this.now,
      random: (length) =>
        String(++this.made)
          .padStart(length, 'x')
          .slice(-length),
      notInstalled: () => undefined,
      refusal: () => undefined,
      dryRun: () => undefined,
    };
    return { view, trace };
  }
}

const RAY_ANSWERS = {
  'ray-dashboard': { job: { status: 'RUNNING' } },
  'ray-serve': { applications: { a: { status: 'RUNNING' } }, hasConfig: true, hasHeadProxy: true },
};

function callRecordedIn({ urls }: Trace) {
  return { request: ({ url }) => (urls.push(url), new Promise(() => undefined)) };
}
