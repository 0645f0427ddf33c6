// The Gateway and the HTTPRoute of a service with incremental upgrades. Their CRDs may be absent.
import type { RayCluster } from '@headway-k8s/api';
import {
  blocker,
  defineKind,
  findCondition,
  isControlledBy,
  patch,
  remove,
  sameJson,
  waiting,
} from '@headway-k8s/core';
import type { Condition, Kind, KubeObject, Outcome, Use, Write } from '@headway-k8s/core';
import type { Step } from '@headway-k8s/jobs';
import { PORTS, servePortOf } from '../../cluster-spec/ports.js';
import { readSpec } from '../../cluster-spec/spec.js';
import { createOwned, eventOptions } from '../../common/children.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import type { ServiceContext } from '../state/context.js';
import { clusterServeServiceName } from './services.js';

interface Gateway extends KubeObject {
  readonly spec: { readonly gatewayClassName: string; readonly listeners: readonly object[] };
  readonly status?: { readonly conditions?: readonly Condition[] };
}

interface BackendRef {
  readonly name: string;
  readonly namespace?: string;
  readonly port?: number;
  readonly weight?: number;
}

export interface HTTPRoute extends KubeObject {
  readonly spec: {
    readonly parentRefs?: readonly object[];
    readonly rules?: readonly {
      readonly matches?: readonly object[];
      readonly backendRefs?: readonly BackendRef[];
    }[];
  };
  readonly status?: {
    readonly parents?: readonly {
      readonly parentRef: { readonly name: string; readonly namespace?: string };
      readonly conditions?: readonly Condition[];
    }[];
  };
}

const GATEWAY_API = { group: 'gateway.networking.k8s.io', version: 'v1', namespaced: true };
const Gateway = defineKind<Gateway>({ ...GATEWAY_API, kind: 'Gateway', plural: 'gateways' });
const HTTPRoute = defineKind<HTTPRoute>({
  ...GATEWAY_API,
  kind: 'HTTPRoute',
  plural: 'httproutes',
});

/** All are watched, as those that KubeRay made have no label. */
export function gatewayUses({ gates }: ClusterSettings): Use[] {
  const kinds: Kind[] = gates.RayServiceIncrementalUpgrade ? [Gateway, HTTPRoute] : [];
  return kinds.map((kind) => ({ kind, watch: true, verbs: ['create', 'patch', 'delete'] }));
}

const nameOf = ({ service: { metadata } }: ServiceContext, { kind }: Kind) => ({
  name: `${metadata.name}-${kind.toLowerCase()}`,
  namespace: metadata.namespace,
});

/** Someone else's object of that name is not found, and so creating ours waits as `NameTaken`. */
function findOwn<T extends KubeObject>(context: ServiceContext, kind: Kind<T>): T | undefined {
  const { service, view, settings } = context;
  if (!settings.cluster.gates.RayServiceIncrementalUpgrade || view.notInstalled(kind))
    return undefined;
  const found = view.get(kind, nameOf(context, kind));
  return found && isControlledBy(found, service) ? found : undefined;
}

export const findRoute = (context: ServiceContext) => findOwn(context, HTTPRoute);

export function gatewayApiWait({ view }: ServiceContext): Outcome | undefined {
  const absence = view.notInstalled(Gateway) ?? view.notInstalled(HTTPRoute);
  return (
    absence &&
    waiting(absence.reason, `Incremental upgrades need the Gateway API, and ${absence.message}.`)
  );
}

export function deleteGatewayObjects(context: ServiceContext): Write[] {
  return [Gateway, HTTPRoute].flatMap((kind: Kind) => {
    const found = findOwn(context, kind);
    const message = `Deleted ${kind.kind} ${nameOf(context, kind).name}.`;
    return found ? remove(kind, found, eventOptions('Delete', kind.kind, message)) : [];
  });
}

/** The first of these conditions that does not hold for the object as it is now. */
function unmet(
  object: KubeObject,
  conditions: readonly Condition[] | undefined,
  types: readonly string[],
): Outcome | undefined {
  const { name, generation } = object.metadata;
  for (const type of types) {
    const {
      status,
      reason,
      message,
      observedGeneration = generation,
    } = findCondition(conditions, type) ?? {};
    const isCurrent = status !== undefined && observedGeneration === generation;
    if (isCurrent && status === 'True') continue;
    const cause = isCurrent
      ? `(${reason ?? ''}): ${message ?? ''}`
      : 'yet. No controller has reported on it as it is now.';
    return waiting('GatewayNotReady', `${object.kind} ${name} is not ${type} ${cause}`, {
      blockers: [blocker(object)],
    });
  }
  return undefined;
}

/** Only the class is kept in step, so that a listener that someone adds stays. */
export function reconcileGateway(context: ServiceContext, gatewayClassName: string): Step {
  const found = findOwn(context, Gateway);
  if (!found) {
    const spec = { gatewayClassName, listeners: [{ name: 'http', protocol: 'HTTP', port: 80 }] };
    return {
      writes: [createOwned(context.service, Gateway, { metadata: nameOf(context, Gateway), spec })],
    };
  }
  const options = eventOptions(
    'Update',
    'Gateway',
    `Gateway ${found.metadata.name} has the class ${gatewayClassName}.`,
  );
  const isChanged = found.spec.gatewayClassName !== gatewayClassName;
  return {
    writes: isChanged
      ? [patch(Gateway, found, ({ spec }) => (spec.gatewayClassName = gatewayClassName), options)]
      : [],
    notice: unmet(found, found.status?.conditions, ['Accepted', 'Programmed']),
  };
}

export interface Backend {
  readonly cluster: RayCluster;
  readonly weight: number;
}

const backendsIn = (route: HTTPRoute | undefined) => route?.spec.rules?.[0]?.backendRefs ?? [];

/** Whether a route sends any requests to a cluster. */
export function routesTo(route: HTTPRoute | undefined, cluster: RayCluster): boolean {
  return backendsIn(route).some(
    ({ name, weight = 1 }) => name === clusterServeServiceName(cluster) && weight > 0,
  );
}

/** Only the backends of the first rule are kept in step. */
export function reconcileRoute(
  context: ServiceContext,
  found: HTTPRoute | undefined,
  backends: readonly Backend[],
): Step {
  const gateway = nameOf(context, Gateway);
  const backendRefs = backends.map(({ cluster, weight }) => {
    const { spec } = readSpec(cluster.spec);
    const port = spec ? servePortOf(spec.headGroupSpec) : PORTS.serve;
    return { name: clusterServeServiceName(cluster), namespace: gateway.namespace, port, weight };
  });
  const rule = { matches: [{ path: { type: 'PathPrefix', value: '/' } }], backendRefs };
  if (!found) {
    const manifest = {
      metadata: nameOf(context, HTTPRoute),
      spec: { parentRefs: [gateway], rules: [rule] },
    };
    return { writes: [createOwned(context.service, HTTPRoute, manifest)] };
  }

  // The API server adds defaults to each backend.
  const essence = (all: readonly BackendRef[]) =>
    all.map(({ name, port, weight }) => [name, port, weight]);
  if (!sameJson(essence(backendsIn(found)), essence(backendRefs))) {
    const [first = rule, ...others] = found.spec.rules ?? [];
    const weights = backends
      .map(({ cluster, weight }) => `${weight}% to ${cluster.metadata.name}`)
      .join(' and ');
    const options = eventOptions(
      'Update',
      'HTTPRoute',
      `HTTPRoute ${found.metadata.name} sends ${weights}.`,
    );
    const rules = [{ ...first, backendRefs }, ...others];
    return {
      writes: [patch(HTTPRoute, found, ({ spec }) => Object.assign(spec, { rules }), options)],
    };
  }
  const parent = found.status?.parents?.find(
    ({ parentRef: { name, namespace = gateway.namespace } }) =>
      name === gateway.name && namespace === gateway.namespace,
  );
  return { notice: unmet(found, parent?.conditions, ['Accepted', 'ResolvedRefs']) };
}
