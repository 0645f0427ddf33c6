import {
  parseQuantity,
  widthErrors,
  type Amounts,
  type FieldError,
  type PodResources,
  type Resources,
  type Toleration,
} from '@headway-k8s/core';
import { topologyAnnotationErrors } from '../topology/request.js';

export interface NodeRequirement {
  readonly key: string;
  readonly operator: string;
  readonly values: readonly string[];
}

/**
 * The parts of a Pod template that affect admission, in a normal form. Defaults that a CRD adds to
 * a template, and fields that it prunes, leave the shape as it was.
 */
export interface PodShape extends PodResources {
  readonly runtimeClassName: string;
  readonly nodeSelector: ReadonlyMap<string, string>;
  /** The terms of the required node affinity, of which one must hold. */
  readonly affinity: readonly (readonly NodeRequirement[])[];
  readonly tolerations: readonly Toleration[];
  /** The ResourceClaimTemplate of each claim. */
  readonly claimTemplates: readonly string[];
}

/**
 * As many resources as a ClusterQueue can cover. A Pod may name no more, as all tenants share the
 * scheduler that adds them up.
 */
const MAX_RESOURCES = 256;
/** The key by which a term of a node affinity selects on a Node's name. */
export const NODE_NAME = 'metadata.name';

/**
 * A field of an unvalidated template. A malformed value is added to the errors, and reads as empty.
 */
class TemplateField {
  constructor(
    readonly value: unknown,
    private readonly path: string,
    private readonly errors: FieldError[],
  ) {}

  get isSet(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  refuse(message: string): void {
    this.errors.push({ field: this.path, message });
  }

  private properties(): Readonly<Record<string, unknown>> {
    const isObject = typeof this.value === 'object' && !Array.isArray(this.value);
    if (this.isSet && isObject) return this.value as Record<string, unknown>;
    if (this.isSet && this.errors.at(-1)?.field !== this.path) this.refuse('must be an object');
    return {};
  }

  at(name: string): TemplateField {
    return new TemplateField(this.properties()[name], `${this.path}.${name}`, this.errors);
  }

  /** The entries of a map, in order of key. */
  entries(): [string, TemplateField][] {
    const properties = this.properties();
    return Object.keys(properties)
      .sort()
      .map((key) => [key, new TemplateField(properties[key], `${this.path}[${key}]`, this.errors)]);
  }

  items(): TemplateField[] {
    if (Array.isArray(this.value)) {
      return this.value.map(
        (item, i) => new TemplateField(item, `${this.path}[${i}]`, this.errors),
      );
    }
    if (this.isSet) this.refuse('must be a list');
    return [];
  }

  text(): string {
    if (typeof this.value === 'string') return this.value;
    if (this.isSet) this.refuse('must be a string');
    return '';
  }
}

function amountsOf(list: TemplateField): Amounts {
  const amounts = new Map<string, bigint>();
  for (const [resource, field] of list.entries()) {
    if (!field.isSet) continue;
    const quantity = parseQuantity(field.value);
    if (quantity === undefined) field.refuse('must be a quantity, such as 500m or 2Gi');
    else if (quantity < 0n) field.refuse('must not be negative');
    else if (resource === 'pods') field.refuse('is counted by the queue, and cannot be requested');
    else amounts.set(resource, quantity);
  }
  return amounts;
}

function resourcesOf(owner: TemplateField): Resources {
  const resources = owner.at('resources');
  return {
    requests: amountsOf(resources.at('requests')),
    limits: amountsOf(resources.at('limits')),
  };
}

function requirementOf(expression: TemplateField): NodeRequirement {
  const values = expression.at('values').items();
  return {
    key: expression.at('key').text(),
    operator: expression.at('operator').text(),
    values: values.map((value) => value.text()),
  };
}

function tolerationOf(toleration: TemplateField): Toleration {
  return {
    key: toleration.at('key').text(),
    operator: toleration.at('operator').text() || 'Equal',
    value: toleration.at('value').text(),
    effect: toleration.at('effect').text(),
    ...(toleration.at('tolerationSeconds').isSet && {
      tolerationSeconds: Number(toleration.at('tolerationSeconds').value),
    }),
  };
}

function claimTemplateOf(claim: TemplateField): string {
  const shared = claim.at('resourceClaimName');
  if (shared.isSet)
    shared.refuse(
      'a claim that Pods share cannot be charged to one job; use resourceClaimTemplateName',
    );
  return claim.at('resourceClaimTemplateName').text();
}

function resourceNamesOf({ containers, initContainers, podLevel, overhead }: PodShape) {
  const owners = [...containers, ...initContainers, ...(podLevel ? [podLevel] : [])];
  const lists = [overhead, ...owners.flatMap(({ requests, limits }) => [requests, limits])];
  return new Set(lists.flatMap((amounts) => [...amounts.keys()]));
}

/**
 * Reads a template, which may be any JSON. The shape is meaningless if anything was added to
 * `errors`.
 */
export function readPodShape(template: unknown, path: string, errors: FieldError[]): PodShape {
  const tooWide = widthErrors(template, path);
  errors.push(...tooWide);
  const root = new TemplateField(tooWide.length > 0 ? undefined : template, path, errors);
  const metadata = root.at('metadata');
  const spec = root.at('spec');

  // Check that the labels are a map, as admission adds to them.
  metadata.at('labels').entries();
  const asking = metadata
    .at('annotations')
    .entries()
    .filter(([key]) => key.startsWith('kueue.x-k8s.io/podset-'));
  const annotations = Object.fromEntries(asking.map(([key, value]) => [key, value.text()]));
  if (asking.length > 0)
    errors.push(...topologyAnnotationErrors(annotations, `${path}.metadata.annotations`));
  spec.at('priorityClassName').text();

  const terms = spec
    .at('affinity')
    .at('nodeAffinity')
    .at('requiredDuringSchedulingIgnoredDuringExecution')
    .at('nodeSelectorTerms')
    .items();
  const initContainers = spec.at('initContainers').items();
  const nodeSelector = spec.at('nodeSelector').entries();
  const shape: PodShape = {
    containers: spec.at('containers').items().map(resourcesOf),
    initContainers: initContainers.map((container) => ({
      ...resourcesOf(container),
      sidecar: container.at('restartPolicy').text() === 'Always',
    })),
    podLevel: spec.at('resources').isSet ? resourcesOf(spec) : undefined,
    overhead: amountsOf(spec.at('overhead')),
    runtimeClassName: spec.at('runtimeClassName').text(),
    nodeSelector: new Map(nodeSelector.map(([key, value]) => [key, value.text()])),
    affinity: terms.map((term) =>
      [...term.at('matchExpressions').items(), ...term.at('matchFields').items()].map(
        requirementOf,
      ),
    ),
    tolerations: spec.at('tolerations').items().map(tolerationOf),
    claimTemplates: spec.at('resourceClaims').items().map(claimTemplateOf),
  };
  const { size } = resourceNamesOf(shape);
  if (size > MAX_RESOURCES)
    spec.refuse(`names ${size} resources, and the limit is ${MAX_RESOURCES}`);
  return shape;
}
