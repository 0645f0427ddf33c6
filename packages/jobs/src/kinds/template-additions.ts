// What an admission adds to a Pod template, for the kinds that store it beside the template.
import { sameJson, type Labels, type PodTemplateSpec, type Toleration } from '@headway-k8s/core';

export interface TemplateAdditions {
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly nodeSelector?: Labels;
  readonly tolerations?: readonly Toleration[];
  readonly schedulingGates?: readonly { readonly name: string }[];
}

const merged = (own: Labels | undefined, more: Labels | undefined) =>
  more ? { ...own, ...more } : own;
const joined = <T>(own: readonly T[] | undefined, more: readonly T[] | undefined) =>
  more ? ([] as T[]).concat(own ?? [], more) : own;

export function withAdditions(
  template: PodTemplateSpec,
  added: TemplateAdditions | undefined,
): PodTemplateSpec {
  if (!added) return template;
  const { metadata, spec = { containers: [] } } = template;
  return {
    ...template,
    metadata: {
      ...metadata,
      labels: merged(metadata?.labels, added.labels),
      annotations: merged(metadata?.annotations, added.annotations),
    },
    spec: {
      ...spec,
      nodeSelector: merged(spec.nodeSelector, added.nodeSelector),
      tolerations: joined(spec.tolerations, added.tolerations),
      schedulingGates: joined(spec.schedulingGates, added.schedulingGates),
    },
  };
}

function newEntries(own: Labels = {}, all: Labels = {}): Labels | undefined {
  const added = Object.entries(all).filter(([key, value]) => own[key] !== value);
  return added.length > 0 ? Object.fromEntries(added) : undefined;
}

function newItems<T>(own: readonly T[] = [], all: readonly T[] = []): T[] | undefined {
  const added = all.filter((item) => !own.some((other) => sameJson(item, other)));
  return added.length > 0 ? added : undefined;
}

/** What `after` has and `before` lacks. */
export function additionsTo(before: PodTemplateSpec, after: PodTemplateSpec): TemplateAdditions {
  return {
    labels: newEntries(before.metadata?.labels, after.metadata?.labels),
    annotations: newEntries(before.metadata?.annotations, after.metadata?.annotations),
    nodeSelector: newEntries(before.spec?.nodeSelector, after.spec?.nodeSelector),
    tolerations: newItems(before.spec?.tolerations, after.spec?.tolerations),
    schedulingGates: newItems(before.spec?.schedulingGates, after.spec?.schedulingGates),
  };
}
