import {
  defineKind,
  defineOperator,
  ConfigMap,
  controllerReference,
  create,
} from '@headway-k8s/core';
import {
  clientFor,
  definitionOf,
  instanceOf,
  readSettings,
  startOperator,
  systemClock,
  systemDial,
  systemRandom,
} from '@headway-k8s/core/internal';
import { FaultyTransport } from '@headway-k8s/testing';
import type { World } from '../harness/index.js';

export function testKind(kind: string) {
  return defineKind({
    group: 'test.headway.dev',
    version: 'v1',
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
  });
}

export const Widget = testKind('Widget');

/** Its spec takes anything. Its status takes only what `status` lists. */
export function crdFor({ group, kind, plural }, version = 'v1') {
  const status = {
    type: 'object',
    properties: {
      phase: { type: 'string' },
      finishedAt: { type: 'string' },
      count: { type: 'integer', maximum: 1000 },
    },
  };
  const properties = {
    spec: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    status,
  };
  const schema = { openAPIV3Schema: { type: 'object', properties } };
  return {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [
        { name: version, served: true, storage: true, schema, subresources: { status: {} } },
      ],
    },
  };
}

export function createChild(widget, name: string, more = {}) {
  const { namespace, name: owner } = widget.metadata;
  return create(ConfigMap, {
    metadata: {
      namespace,
      name,
      labels: { owner },
      ownerReferences: [controllerReference(widget)],
    },
    ...more,
  });
}

export const childrenOf = ({ metadata }, view) =>
  view.list(ConfigMap, { namespace: metadata.namespace, labels: { owner: metadata.name } });

const NO_SERVERS = [
  '--webhook-bind-address=0',
  '--metrics-bind-address=0',
  '--health-probe-bind-address=0',
];

/**
 * The real runtime in this process, serving one new namespace through a transport that can be
 * broken. The audit is off unless asked for, so only a wake-up can make a test pass.
 */
export async function runController(
  world: World,
  controller,
  {
    flags = [],
    namespace = undefined,
    before = undefined,
    clock = systemClock,
    heapBytes = undefined,
  } = {},
) {
  namespace ??= await world.namespace();
  const passes = [];
  const logs = [];
  const decide = (object, view) => (
    passes.push(object.metadata.name),
    controller.decide(object, view)
  );
  const build = () => ({ controllers: [{ kind: Widget, ...controller, decide }] });
  const definition = definitionOf(defineOperator({ name: 'test', description: '', build }));
  const argv = [
    ...NO_SERVERS,
    `--namespace=${namespace}`,
    '--leader-elect=false',
    '--audit-interval=0',
    '--wait-report-delay=500ms',
    ...flags,
  ];

  let faults;
  const client = await clientFor(
    { kubeconfig: world.cluster.kubeconfig },
    (real) => (faults = new FaultyTransport(real)),
  );
  await before?.(faults);
  const log = (message, fields) => logs.push({ message, ...fields });
  const logger = { error: log, warn: log, info: log, debug: () => undefined };
  const instance = instanceOf(definition, await readSettings(definition, argv), namespace);
  const running = await startOperator(instance, {
    client,
    logger,
    clock,
    heapBytes,
    dial: systemDial,
    random: systemRandom,
  });

  const nameOf = (name) => ({ namespace, name });
  return {
    namespace,
    faults,
    logs,
    nameOf,
    passesOf: (name) => passes.filter((passed) => passed === name).length,
    passes,
    add: (name, spec = {}, metadata = {}) =>
      world.client.create(Widget, { metadata: { ...nameOf(name), ...metadata }, spec }),
    edit: (name, spec) => world.client.patch(Widget, nameOf(name), { spec }),
    read: (name) => world.read(Widget, nameOf(name)),
    phaseOf: async (name) => (await world.read(Widget, nameOf(name))).status?.phase,
    waitOf: (name) => world.waitOf(Widget, nameOf(name), 'test'),
    put: (name, data = {}, labels = {}) =>
      world.client.apply(
        ConfigMap,
        { metadata: { ...nameOf(name), labels }, data },
        { manager: 'user' },
      ),
    children: async () =>
      (
        await world.client.list(ConfigMap, {
          namespace,
          labels: { matchExpressions: [{ key: 'owner', operator: 'Exists' }] },
        })
      ).items,
    metric: async (name) =>
      (await running.metrics.registry.getSingleMetric(name)?.get())?.values ?? [],
    async stop() {
      await running.stop();
      client.close();
    },
  };
}

/** Runs a scenario against a controller, and stops the controller whatever happens. */
export async function withController(world: World, controller, options, scenario) {
  const run = await runController(world, controller, options);
  try {
    await scenario(run);
  } finally {
    await run.stop();
  }
}
