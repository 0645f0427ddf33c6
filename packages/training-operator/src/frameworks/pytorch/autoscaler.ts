import type { PyTorchJob } from '@headway-k8s/api';
import {
  controllerReference,
  create,
  defineKind,
  isControlledBy,
  parseQuantity,
  patch,
  remove,
  sameJson,
} from '@headway-k8s/core';
import type { KubeObject, Use } from '@headway-k8s/core';
import type { Step } from '@headway-k8s/jobs';
import type { FrameworkContext } from '../../spec/framework.js';
import { workerBounds } from '../../spec/validate.js';

interface Autoscaler extends KubeObject {
  readonly spec: object;
}

const Autoscaler = defineKind<Autoscaler>({
  group: 'autoscaling',
  version: 'v2',
  kind: 'HorizontalPodAutoscaler',
  plural: 'horizontalpodautoscalers',
  namespaced: true,
});

export const autoscalerUse: Use = {
  kind: Autoscaler,
  watch: true,
  verbs: ['create', 'patch', 'delete'],
};

function ownAutoscaler({
  object,
  view,
}: Pick<FrameworkContext, 'object' | 'view'>): Autoscaler | undefined {
  const found = view.get(Autoscaler, object.metadata);
  return found && isControlledBy(found, object) ? found : undefined;
}

/** The API server rewrites an amount such as `0.5` as `500m`, which is no drift. */
function withExactAmounts(spec: object): unknown {
  const exact = (key: string, value: unknown) =>
    key === 'value' || key === 'averageValue' ? parseQuantity(value)?.toString() : value;
  return JSON.parse(JSON.stringify(spec, exact));
}

export function deleteAutoscaler(context: Pick<FrameworkContext, 'object' | 'view'>): Step {
  const own = ownAutoscaler(context);
  return { writes: own ? [remove(Autoscaler, own)] : [] };
}

export function reconcileAutoscaler(context: FrameworkContext<PyTorchJob>): Step {
  const { object, job } = context;
  const policy = job.spec.elasticPolicy;
  if (!policy?.metrics?.length) return deleteAutoscaler(context);

  const { name, namespace } = object.metadata;
  const { min: minReplicas, max: maxReplicas } = workerBounds(job, policy);
  const scaleTargetRef = { apiVersion: object.apiVersion, kind: object.kind, name };
  const spec = { scaleTargetRef, minReplicas, maxReplicas, metrics: policy.metrics };
  const own = ownAutoscaler(context);
  if (!own) {
    const metadata = { name, namespace, ownerReferences: [controllerReference(object)] };
    return { writes: [create(Autoscaler, { metadata, spec })] };
  }
  const wanted = { ...own.spec, ...spec };
  if (sameJson(withExactAmounts(own.spec), withExactAmounts(wanted))) return {};
  return { writes: [patch(Autoscaler, own, (draft) => void (draft.spec = wanted))] };
}
