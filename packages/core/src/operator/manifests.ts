import { definitionOf, type Operator } from '../decision/operator.js';
import { builtIn, ServiceAccount } from '../objects/built-in-kinds.js';
import type { Kind } from '../objects/kind.js';
import type { ObjectName } from '../objects/object.js';
import type { Permission } from '../transport/reviews.js';
import { CONFIGURATIONS, entriesOf } from '../webhook/entries.js';
import { instanceOf, type Instance } from './instance.js';
import { permissionsOf } from './permissions.js';
import { readSettings } from './read-settings.js';

interface Installable {
  readonly kind: Kind;
  readonly manifest: { readonly metadata: ObjectName } & Record<string, unknown>;
}

interface Installation {
  readonly serviceAccount: Required<ObjectName>;
  /** The ServiceAccount, and roles that grant just what the operator declares. */
  readonly access: readonly Installable[];
  /** The operator fills in their `caBundle`. */
  readonly webhooks: readonly Installable[];
}

const RBAC = 'rbac.authorization.k8s.io';

function ruleOf({ kind, subresource, name, verbs }: Permission): object {
  const resource = subresource ? `${kind.plural}/${subresource}` : kind.plural;
  return {
    apiGroups: [kind.group],
    resources: [resource],
    resourceNames: name ? [name] : undefined,
    verbs,
  };
}

function accessOf(instance: Instance, account: Required<ObjectName>): Installable[] {
  const permissions = permissionsOf(instance);
  const roles = [...new Set(permissions.map(({ namespace }) => namespace))].flatMap(
    (namespace): Installable[] => {
      const [role, scope] = namespace
        ? (['Role', 'Namespaced'] as const)
        : (['ClusterRole', 'Cluster'] as const);
      const kindOf = (kind: string): Kind => builtIn(RBAC, kind, `${kind.toLowerCase()}s`, scope);
      const metadata = { name: instance.name, namespace };
      const rules = permissions
        .filter((permission) => permission.namespace === namespace)
        .map(ruleOf);
      const roleRef = { apiGroup: RBAC, kind: role, name: instance.name };
      const subjects = [{ kind: 'ServiceAccount', ...account }];
      return [
        { kind: kindOf(role), manifest: { metadata, rules } },
        { kind: kindOf(`${role}Binding`), manifest: { metadata, roleRef, subjects } },
      ];
    },
  );
  return [{ kind: ServiceAccount, manifest: { metadata: account } }, ...roles];
}

/**
 * What a cluster needs for an operator that is started with these arguments and reached at this
 * URL.
 */
export async function installationOf(
  operator: Operator,
  argv: readonly string[],
  webhookUrl: string,
): Promise<Installation> {
  const definition = definitionOf(operator);
  const instance = instanceOf(definition, await readSettings(definition, argv), 'default');
  const serviceAccount = { name: instance.name, namespace: instance.ownNamespace };
  const { name, admission, settings } = instance;
  const webhooks = CONFIGURATIONS.flatMap((kind): Installable[] => {
    const entries = entriesOf(kind, admission, { url: webhookUrl }, settings.namespace);
    return entries.length > 0
      ? [{ kind, manifest: { metadata: { name }, webhooks: entries } }]
      : [];
  });
  return { serviceAccount, access: accessOf(instance, serviceAccount), webhooks };
}
