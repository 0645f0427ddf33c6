import type { Use } from '../decision/controller.js';
import { meterOf } from '../decision/meter.js';
import {
  instanceName,
  programName,
  type OperatorDefinition,
  type OperatorParts,
} from '../decision/operator.js';
import { exceptKinds, type KindUpstreamScope } from '../features/migration/kind-upstreams.js';
import { kindUpstreamScope, type UpstreamScope } from '../features/migration/upstream-rights.js';
import { UserError } from '../input/user-error.js';
import { describeFieldErrors } from '../objects/field-errors.js';
import type { ObjectName } from '../objects/object.js';
import type { Settings } from './settings.js';
import { usesOf } from './uses.js';

/** An operator with its settings applied: what it does, and what its own objects are called. */
export interface Instance extends Required<OperatorParts> {
  readonly operator: string;
  readonly version: string | undefined;
  readonly name: string;
  readonly settings: Settings;
  readonly ownNamespace: string;
  readonly uses: readonly Use[];
  /** The Lease to hold, or undefined without leader election. */
  readonly lease: ObjectName | undefined;
  /** The ConfigMap that says how far the meters are counted, if a controller has one. */
  readonly checkpoint: ObjectName | undefined;
  /**
   * Where to look for upstream's operator. Undefined if this one replaces none, or only observes.
   */
  readonly upstreamScope: UpstreamScope | undefined;
  readonly kindUpstreamScopes: readonly KindUpstreamScope[];
  /** From `Upstream.commentary`. */
  readonly commentary: readonly string[];
  /** From `Upstream.ownWaits`. */
  readonly ownWaits: readonly string[];
  /** The Secret for webhook certificates, if the operator makes its own. */
  readonly secret: ObjectName | undefined;
}

export function instanceOf(
  definition: OperatorDefinition,
  settings: Settings,
  defaultNamespace: string,
): Instance {
  const { fields, flags, featureGates, namespace, ownNamespace = defaultNamespace } = settings;
  const parts = definition.build({ fields, flags, featureGates, ownNamespace });
  if ('errors' in parts) throw new UserError(`configuration: ${describeFieldErrors(parts.errors)}`);

  const name = instanceName(definition.name, namespace);
  const acts = !settings.observeOnly;
  const admission = !acts || settings.webhookAddress === 'off' ? [] : (parts.admission ?? []);
  const { controllers } = parts;
  const leaseName = definition.leaseName ?? programName(definition.name);
  // Instances can split the work by namespace only if none of it is cluster-wide.
  const hasShare = namespace !== undefined && controllers.every(({ kind }) => kind.namespaced);
  const upstream = acts ? definition.upstream : undefined;
  const { leaseNamespace = ownNamespace } = settings;
  return {
    operator: definition.name,
    version: definition.version,
    name,
    settings,
    ownNamespace,
    controllers,
    admission,
    conversions: admission.length > 0 ? (parts.conversions ?? []) : [],
    apis: admission.length > 0 && settings.webhookService && !namespace ? (parts.apis ?? []) : [],
    warnings: parts.warnings ?? [],
    uses: usesOf({ controllers, admission }),
    lease:
      acts && settings.leaderElect
        ? {
            name: settings.leaseName ?? (hasShare ? `${namespace}.${leaseName}` : leaseName),
            namespace: leaseNamespace,
          }
        : undefined,
    checkpoint:
      acts && controllers.some(meterOf)
        ? {
            name: `${hasShare ? name : programName(definition.name)}-counters`,
            namespace: leaseNamespace,
          }
        : undefined,
    upstreamScope: upstream && {
      upstream,
      // Only an instance that serves every namespace has the right to read Pods in upstream's.
      namespaces: [...new Set([leaseNamespace, ...(namespace ? [] : [upstream.usualNamespace])])],
      served: hasShare ? namespace : undefined,
    },
    kindUpstreamScopes: (acts ? (definition.kindUpstreams ?? []) : [])
      .filter(({ kinds }) => exceptKinds(controllers, kinds).length < controllers.length)
      .map((one) => ({
        ...kindUpstreamScope(one, { served: namespace, ownNamespace, leaseNamespace }),
        kinds: one.kinds,
      })),
    commentary: definition.upstream?.commentary ?? [],
    ownWaits: definition.upstream?.ownWaits ?? [],
    secret:
      admission.length > 0 && !settings.webhookCertDir
        ? { name: settings.webhookSecret ?? `${name}-webhook-cert`, namespace: ownNamespace }
        : undefined,
  };
}
