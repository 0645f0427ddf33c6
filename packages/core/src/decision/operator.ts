import type { FieldError } from '../objects/field-errors.js';
import type { Kind } from '../objects/kind.js';
import type { AdmissionRule, Conversion } from './admission.js';
import type { AggregatedApi } from './aggregated-api.js';
import type { Controller } from './controller.js';
import type { Reasons, WaitReason } from './reason.js';
import type { FeatureGates, OperatorSettings, OwnFlag } from './settings.js';

export interface OperatorParts {
  /** At most one for each kind, as each owns its kind's wait annotation. */
  readonly controllers: readonly Controller[];
  readonly admission?: readonly AdmissionRule[];
  /** Conversions use the admission webhooks' server, so they need at least one admission rule. */
  readonly conversions?: readonly Conversion[];
  /** These use that server too, and are served if it has a Service and the operator serves all namespaces. */
  readonly apis?: readonly AggregatedApi[];
  /**
   * What the settings ask for and the operator does not do. It logs these at its start, and
   * `headway doctor` reports them.
   */
  readonly warnings?: readonly FieldError[];
}

/** The operator that this one replaces, as its own manifests and chart install it. */
export interface Upstream {
  readonly name: string;
  readonly usualNamespace: string;
  readonly podLabels: Readonly<Record<string, string>>;
  /**
   * A kind whose status upstream may update and tenants may not. That right tells upstream's Pods
   * from impostors.
   */
  readonly kind: Kind;
  /**
   * Status fields that only inform, and that upstream fills in at other times. `--observe-only`
   * ignores them.
   */
  readonly commentary?: readonly string[];
  /**
   * Wait reasons that `--observe-only` reports, since upstream may not share them, as when a
   * network policy admits only upstream.
   */
  readonly ownWaits?: readonly WaitReason[];
  /** The flag or variable that confines upstream to some namespaces, if it has one. */
  readonly confinedBy?: {
    readonly container: string;
    readonly flag: string;
    readonly variable?: string;
  };
}

/** It is looked for in every namespace, and has the right to update the status of its first kind. */
export interface KindUpstream extends Pick<Upstream, 'name' | 'podLabels'> {
  readonly kinds: readonly [Kind, ...Kind[]];
}

export interface OperatorDefinition {
  /** One word. It completes `waiting.headway.dev/<name>` and `headway-<name>-operator`. */
  readonly name: string;
  readonly description: string;
  readonly version?: string;
  /** By default `headway-<name>-operator`. */
  readonly leaseName?: string;
  /** The operator that this one replaces. While that has Pods, this one stands by. */
  readonly upstream?: Upstream;
  /** Other operators that it replaces. While one has Pods, only its kinds are left to it. */
  readonly kindUpstreams?: readonly KindUpstream[];
  /** The `apiVersion`s of the `Configuration` file that `--config` takes. */
  readonly configVersions?: readonly string[];
  /** Its own wait reasons. The stall policy acts only on those that have a rule here or in core. */
  readonly reasons?: Reasons;
  readonly flags?: readonly OwnFlag[];
  /** What `build` gives to `readGates`, so that the chart knows their defaults. */
  readonly gates?: FeatureGates;
  /** Its own defaults for the runtime's flags, such as `--metrics-secure=false`. */
  readonly defaults?: readonly string[];
  /** Further environment variables, each with the name of the runtime's flag that it stands for. */
  readonly variables?: Readonly<Record<string, string>>;
  /**
   * Top-level fields of the `Configuration` file, each with the name of the runtime's flag that it
   * stands for.
   */
  readonly flagFields?: Readonly<Record<string, string>>;
  /** Gives an error for each field or gate that it does not honour. */
  build(settings: OperatorSettings): OperatorParts | { readonly errors: readonly FieldError[] };
}

declare const opaque: unique symbol;

/** What `runOperator` runs. */
export interface Operator {
  readonly name: string;
  readonly [opaque]: true;
}

/**
 * Declares an operator, for `runOperator` to run.
 *
 * @example
 * export const taskOperator = defineOperator({
 *   name: 'task',
 *   description: 'Runs Tasks.',
 *   build: () => ({ controllers: [tasks] }),
 * });
 */
export function defineOperator(definition: OperatorDefinition): Operator {
  return definition as unknown as Operator;
}

export function definitionOf(operator: Operator): OperatorDefinition {
  return operator as unknown as OperatorDefinition;
}

export function programName(operator: string): string {
  return `headway-${operator}-operator`;
}

/** Names an instance's ServiceAccount, roles and webhook configurations. */
export function instanceName(operator: string, servedNamespace: string | undefined): string {
  return servedNamespace ? `${programName(operator)}-${servedNamespace}` : programName(operator);
}
