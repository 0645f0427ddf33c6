import { messageOf, UserError } from '../input/user-error.js';
import { CustomResourceDefinition, Event, Lease, Pod, Secret } from '../objects/built-in-kinds.js';
import { resourceOf, type Kind } from '../objects/kind.js';
import type { ObjectName } from '../objects/object.js';
import type { ApiClient } from '../transport/api-client.js';
import { ACCESS_REVIEW, SELF_ACCESS_REVIEW, TOKEN_REVIEW } from '../transport/reviews.js';
import { CONFIGURATIONS } from '../webhook/entries.js';
import type { Instance } from './instance.js';

export interface Permission extends Partial<ObjectName> {
  readonly kind: Kind;
  readonly subresource?: string;
  readonly verbs: readonly string[];
  /** The operator works without it, though less well or on fewer clusters. */
  readonly optional?: boolean;
}

const WATCH = ['get', 'list', 'watch'];

/** A create cannot be limited to one name. */
function ownObject(kind: Kind, name: ObjectName, verbs: readonly string[]): Permission[] {
  return [
    { kind, namespace: name.namespace, verbs: ['create'] },
    { kind, ...name, verbs },
  ];
}

function isCustom({ group }: Kind): boolean {
  return group.includes('.') && !/^[a-z.]+\.k8s\.io$/.test(group);
}

/** Everything that an instance asks of the API server. Without a namespace, it is cluster-wide. */
export function permissionsOf({
  uses,
  controllers,
  settings,
  lease,
  rivalry,
  secret,
  name,
  admission,
  conversions,
}: Instance): Permission[] {
  const scopeOf = (kind: Kind): string | undefined => {
    const isWide = uses.some(
      (use) => use.allNamespaces && resourceOf(use.kind) === resourceOf(kind),
    );
    return kind.namespaced && !isWide ? settings.namespace : undefined;
  };
  const declared = uses.flatMap(({ kind, watch, verbs = [], grants = [] }): Permission[] => [
    ...grants.map((grant) => ({ kind, namespace: scopeOf(kind), ...grant })),
    {
      kind,
      namespace: scopeOf(kind),
      verbs: [
        ...(watch ? WATCH : ['get', 'list']),
        ...verbs.filter((verb) => verb !== 'patchStatus'),
      ],
    },
    ...(verbs.includes('patchStatus')
      ? [{ kind, namespace: scopeOf(kind), subresource: 'status', verbs: ['patch'] }]
      : []),
    ...(watch && isCustom(kind)
      ? [{ kind: CustomResourceDefinition, name: resourceOf(kind), verbs: WATCH, optional: true }]
      : []),
  ]);
  const decided = controllers.flatMap(({ kind }): Permission[] => [
    { kind: Event, namespace: scopeOf(kind), verbs: ['create', 'patch'] },
    // Some clusters ask for this before an owner reference may block its owner's deletion.
    {
      kind,
      namespace: scopeOf(kind),
      subresource: 'finalizers',
      verbs: ['update'],
      optional: true,
    },
  ]);
  const keepsBundles = secret ?? (settings.registersWebhooks && admission.length > 0);
  const reviews =
    settings.metricsSecure && settings.metricsAddress !== 'off'
      ? [TOKEN_REVIEW, ACCESS_REVIEW]
      : [];
  return [
    ...declared,
    ...decided,
    ...(lease ? ownObject(Lease, lease, ['get', 'patch']) : []),
    ...(rivalry?.namespaces ?? []).map((namespace, index) => ({
      kind: Pod,
      // Upstream's usual namespace may not exist, so it can have no Role.
      namespace: index === 0 ? namespace : undefined,
      verbs: ['list', 'watch'],
    })),
    ...(secret ? ownObject(Secret, secret, [...WATCH, 'patch']) : []),
    ...(keepsBundles ? CONFIGURATIONS : []).map((kind) => ({
      kind,
      name,
      verbs: [...WATCH, 'patch'],
    })),
    ...(keepsBundles ? conversions : []).map(({ kind }) => ({
      kind: CustomResourceDefinition,
      name: resourceOf(kind),
      verbs: [...WATCH, 'patch'],
    })),
    ...reviews.map((kind) => ({ kind, verbs: ['create'] })),
  ];
}

const MOST_NAMED = 4;

/** Fails at start-up, in one line, what would otherwise fail job by job. */
export async function checkPermissions(client: ApiClient, instance: Instance): Promise<void> {
  const lacking = async ({
    kind,
    subresource,
    namespace,
    name,
    verbs,
  }: Permission): Promise<string[]> => {
    const resource = { group: kind.group, resource: kind.plural, subresource, namespace, name };
    const denied = await Promise.all(
      verbs.map(async (verb) => {
        const spec = { resourceAttributes: { ...resource, verb } };
        const { status } = await client.create(SELF_ACCESS_REVIEW, { metadata: {}, spec });
        return status?.allowed ? [] : [verb];
      }),
    );
    const what = [resourceOf(kind), subresource].filter(Boolean).join('/');
    const where = `${name ? ` "${name}"` : ''}${namespace ? ` in ${namespace}` : ''}`;
    return denied.flat().length > 0 ? [`${denied.flat().join(', ')} ${what}${where}`] : [];
  };

  const needed = permissionsOf(instance).filter(({ optional }) => !optional);
  const answers = await Promise.all(needed.map(lacking)).catch((error: unknown) => {
    throw new UserError(`cannot check permissions: ${messageOf(error)}`);
  });
  const missing = [...new Set(answers.flat())];
  if (missing.length === 0) return;
  const more = missing.length > MOST_NAMED ? `; and ${missing.length - MOST_NAMED} more` : '';
  throw new UserError(`missing permission to ${missing.slice(0, MOST_NAMED).join('; ')}${more}`);
}
