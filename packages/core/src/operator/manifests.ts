import { definitionOf, type Operator } from '../decision/operator.js';
import {
  builtIn,
  MutatingWebhookConfiguration,
  ServiceAccount,
  ValidatingWebhookConfiguration,
} from '../objects/built-in-kinds.js';
import type { Kind } from '../objects/kind.js';
import type { ObjectName } from '../objects/object.js';
import { routesOf, type Route } from '../webhook/routes.js';
import { instanceOf, type Instance } from './instance.js';
import { permissionsOf, type Permission } from './permissions.js';
import { readSettings } from './read-settings.js';

export interface Installable {
  readonly kind: Kind;
  readonly manifest: { readonly metadata: ObjectName } & Record<string, unknown>;
}

export interface Installation {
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

function webhookOf(
  { rule, path }: Route,
  url: string,
  servedNamespace: string | undefined,
): object {
  const { name, kind, operations, failurePolicy = 'Fail', objectSelector, matchConditions } = rule;
  const served = servedNamespace && { 'kubernetes.io/metadata.name': servedNamespace };
  const { matchLabels, matchExpressions } = rule.namespaceSelector ?? {};
  return {
    name,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: url + path },
    rules: [
      {
        apiGroups: [kind.group],
        apiVersions: [kind.version],
        resources: [kind.plural],
        operations,
      },
    ],
    namespaceSelector: {
      matchLabels: { ...matchLabels, ...(served || undefined) },
      matchExpressions,
    },
    ...{ failurePolicy, objectSelector, matchConditions },
  };
}

/** What a cluster needs for an operator that is started with these arguments and reached at this URL. */
export async function installationOf(
  operator: Operator,
  argv: readonly string[],
  webhookUrl: string,
): Promise<Installation> {
  const definition = definitionOf(operator);
  const instance = instanceOf(definition, await readSettings(definition, argv), 'default');
  const serviceAccount = { name: instance.name, namespace: instance.ownNamespace };
  const routes = routesOf(instance.admission);

  const webhooks = [MutatingWebhookConfiguration, ValidatingWebhookConfiguration].flatMap(
    (kind): Installable[] => {
      const own = routes.filter(
        ({ rule }) => 'mutate' in rule === (kind === MutatingWebhookConfiguration),
      );
      const entries = own.map((route) => webhookOf(route, webhookUrl, instance.settings.namespace));
      return own.length > 0
        ? [{ kind, manifest: { metadata: { name: instance.name }, webhooks: entries } }]
        : [];
    },
  );
  return { serviceAccount, access: accessOf(instance, serviceAccount), webhooks };
}
