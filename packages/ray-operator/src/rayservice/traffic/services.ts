// The Services by which clients reach a RayService.
import { RayLabel, type RayCluster, type RayServiceSpec } from '@headway-k8s/api';
import {
  blocker,
  controllerOf,
  draftOf,
  isControlledBy,
  isDeleting,
  patch,
  remove,
  sameJson,
  schemaErrors,
  Service,
  waiting,
} from '@headway-k8s/core';
import type { Draft, Manifest, Write } from '@headway-k8s/core';
import { combineSteps, rayClusterSelector, Shape, type Step } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';
import { shortLabel } from '../../cluster-spec/names.js';
import { servePortsOf } from '../../cluster-spec/ports.js';
import { readSpec } from '../../cluster-spec/spec.js';
import { createOwned, eventOptions, originOf } from '../../common/children.js';
import { parse } from '../../dashboard/replies.js';
import { ownerHeadService } from '../../raycluster/owner/head-service.js';
import type { ServeCluster } from '../serve/observe.js';
import { serveServiceName } from '../spec/options.js';
import type { ServiceContext, ValidContext } from '../state/context.js';

/** What a Service was last given, so that an edit changes only that and leaves what others added. */
const APPLIED = 'ray.headway.dev/applied';
const anyMap = Type.Record(Type.String(), Type.Unknown());
const appliedShape = Shape.partial({ labels: anyMap, annotations: anyMap, spec: anyMap });
type Applied = Static<typeof appliedShape>;

export const selectedBy = (service: Pick<Service, 'spec'> | undefined) =>
  service?.spec?.selector?.[RayLabel.cluster];

export const clusterServeServiceName = ({ metadata }: RayCluster) => `${metadata.name}-serve-svc`;

export function findService({ service, view }: ServiceContext, name: string): Service | undefined {
  return view.get(Service, { name, namespace: service.metadata.namespace });
}

export function ownServices({ service, view }: ServiceContext): Service[] {
  const query = { namespace: service.metadata.namespace, labels: originOf(service) };
  return view.list(Service, query).filter((one) => isControlledBy(one, service));
}

/** A Service with no owner counts if it already selects one of this service's clusters. */
function isOwn({ service }: ServiceContext, found: Service): boolean {
  if (controllerOf(found)) return isControlledBy(found, service);
  return selectedBy(found)?.replace(/-\w{5}$/, '') === service.metadata.name;
}

export function findServeService(context: ServiceContext): Service | undefined {
  const found = findService(context, serveServiceName(context.service));
  return found && isOwn(context, found) ? found : undefined;
}

/** `stem` is the name of the RayService, or of the cluster for a Service that is the cluster's own. */
function serveService(
  stem: string,
  cluster: RayCluster,
  given: RayServiceSpec['serveService'] = {},
): Manifest<Service> {
  const { spec } = readSpec(cluster.spec);
  const own = given.spec?.ports ?? [];
  const generated = (spec ? servePortsOf(spec) : []).map(
    (port) => own.find(({ name }) => name === port.name) ?? port,
  );
  return {
    metadata: {
      name: given.metadata?.name || `${stem}-serve-svc`,
      labels: {
        ...given.metadata?.labels,
        [RayLabel.originName]: stem,
        [RayLabel.originKind]: 'RayService',
        [RayLabel.serve]: shortLabel(`${stem}-serve`),
      },
      annotations: given.metadata?.annotations,
      finalizers: given.metadata?.finalizers,
    },
    spec: {
      ...given.spec,
      type: given.spec?.type || spec?.headGroupSpec.serviceType || undefined,
      selector: { ...rayClusterSelector(cluster.metadata.name), [RayLabel.serve]: 'true' },
      ports: generated.length > 0 ? generated : own,
    },
  };
}

function lastApplied({ metadata }: Service): Applied | undefined {
  const value = parse(metadata.annotations?.[APPLIED] ?? '');
  return schemaErrors(appliedShape, value).length === 0 ? (value as Applied) : undefined;
}

/** Makes in `target` the changes that lead from `last` to `next`. */
function applyChanges(
  target: object,
  last: Applied['spec'] = {},
  next: Applied['spec'] = {},
): void {
  const changed = Object.keys({ ...last, ...next }).filter(
    (key) => !sameJson(last[key], next[key]),
  );
  Object.assign(target, draftOf(Object.fromEntries(changed.map((key) => [key, next[key]]))));
  for (const key of changed) if (next[key] === undefined) Reflect.deleteProperty(target, key);
}

function reconcileService(context: ValidContext, { metadata, spec }: Manifest<Service>): Step {
  const { name = '', labels, annotations } = metadata;
  const wanted = { labels, annotations, spec };
  const record = { [APPLIED]: JSON.stringify(wanted) };
  const found = findService(context, name);
  if (!found) {
    const manifest = {
      metadata: { ...metadata, annotations: { ...annotations, ...record } },
      spec,
    };
    return { writes: [createOwned(context.service, Service, manifest)] };
  }
  if (!isOwn(context, found) || isDeleting(found)) {
    const state = isDeleting(found) ? 'is still being deleted' : "is not this RayService's";
    return {
      notice: waiting('NameTaken', `Service ${name} ${state}.`, { blockers: [blocker(found)] }),
    };
  }
  const isRepointed = selectedBy(found) !== selectedBy(wanted);
  // One that KubeRay made is left as it is until something changes.
  const last = lastApplied(found) ?? (isRepointed ? {} : wanted);
  const edit = (draft: Draft<Service>) => {
    applyChanges((draft.metadata.labels ??= {}), last.labels, labels);
    applyChanges((draft.metadata.annotations ??= {}), last.annotations, {
      ...annotations,
      ...record,
    });
    applyChanges((draft.spec ??= {}), last.spec, spec);
    if (isRepointed) draft.spec.selector = spec?.selector;
  };
  const message = `Service ${name} selects RayCluster ${selectedBy(wanted) ?? ''}.`;
  return { writes: [patch(Service, found, edit, eventOptions('Update', 'Service', message))] };
}

export function deleteService(found: Service): Write {
  return remove(
    Service,
    found,
    eventOptions('Delete', 'Service', `Deleted Service ${found.metadata.name}.`),
  );
}

export function reconcileHeadService(context: ValidContext, { head }: ServeCluster): Step {
  if (!head.service) return {};
  const manifest = ownerHeadService(context.service, head.service);
  const found = findService(context, manifest.metadata.name);
  // No patch can give a Service a cluster IP, or take it away.
  const mustRecreate =
    found &&
    isOwn(context, found) &&
    !isDeleting(found) &&
    selectedBy(found) !== selectedBy(manifest) &&
    (found.spec?.clusterIP === 'None') !== (manifest.spec.clusterIP === 'None');
  return mustRecreate ? { writes: [deleteService(found)] } : reconcileService(context, manifest);
}

export function reconcileServeService(context: ValidContext, { cluster }: ServeCluster): Step {
  const { service, spec } = context;
  const current = findServeService(context);
  const renamed = ownServices(context).filter(
    (one) =>
      current &&
      one.metadata.name !== current.metadata.name &&
      lastApplied(one) &&
      one.metadata.labels?.[RayLabel.serve],
  );
  return combineSteps([
    reconcileService(context, serveService(service.metadata.name, cluster, spec.serveService)),
    { writes: renamed.map(deleteService) },
  ]);
}

/** The Service that an HTTPRoute has as its backend. It goes with its cluster. */
export function createClusterServeService(context: ServiceContext, cluster: RayCluster): Write[] {
  if (findService(context, clusterServeServiceName(cluster))) return [];
  return [createOwned(cluster, Service, serveService(cluster.metadata.name, cluster))];
}
