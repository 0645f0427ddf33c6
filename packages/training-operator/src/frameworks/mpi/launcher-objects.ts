// What a launcher needs to start processes in its workers: files, an identity, and the right to exec.
import { createHash } from 'node:crypto';
import type { MPIJob } from '@headway-k8s/api';
import {
  ConfigMap,
  controllerReference,
  create,
  hasLabel,
  isControlledBy,
  metadataOf,
  patch,
  Pod,
  progressing,
  ServiceAccount,
} from '@headway-k8s/core';
import type { Kind, Use, Write } from '@headway-k8s/core';
import { combineSteps, Role, RoleBinding, roleBindingContent, type Step } from '@headway-k8s/jobs';
import type { FrameworkContext } from '../../spec/framework.js';
import { configFiles } from './config-files.js';
import { configName, launcherAccount } from './pods.js';

/**
 * A hash of the content shows a change. Only metadata is cached, as many other objects have the
 * label `app`.
 */
const CONTENT_HASH = 'training.headway.dev/content-hash';

export const LAUNCHER_USES: readonly Use[] = [
  ...[ConfigMap, Role, RoleBinding].map((kind): Use => ({
    kind: metadataOf(kind),
    watch: hasLabel('app'),
    verbs: ['create', 'patch'],
  })),
  { kind: metadataOf(ServiceAccount), watch: true, verbs: ['create'] },
  { kind: Pod, grants: [{ subresource: 'exec', verbs: ['create'] }] },
];

function metadataFor({ object }: FrameworkContext, name: string) {
  const { namespace, name: app } = object.metadata;
  return { name, namespace, labels: { app }, ownerReferences: [controllerReference(object)] };
}

const missing = (write: Write): Step => ({ writes: [write], held: progressing });

function reconcileObject(
  context: FrameworkContext,
  kind: Kind,
  name: string,
  content: object,
): Step {
  const metadata = metadataFor(context, name);
  const hash = createHash('sha256').update(JSON.stringify(content)).digest('base64url');
  const current = context.view.get(metadataOf(kind), metadata);
  if (!current || !isControlledBy(current, context.object)) {
    return missing(
      create(kind, {
        metadata: { ...metadata, annotations: { [CONTENT_HASH]: hash } },
        ...content,
      }),
    );
  }
  if (current.metadata.annotations?.[CONTENT_HASH] === hash) return {};
  const update = patch(kind, current, (draft) => {
    draft.metadata.annotations = { ...draft.metadata.annotations, [CONTENT_HASH]: hash };
    Object.assign(draft, content);
  });
  return { writes: [update] };
}

function rulesFor(workers: readonly string[]): object[] {
  const watchPods = { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list', 'watch'] };
  const exec = {
    apiGroups: [''],
    resources: ['pods/exec'],
    verbs: ['create'],
    resourceNames: workers,
  };
  // An empty list of names would allow every Pod in the namespace.
  return workers.length > 0 ? [watchPods, exec] : [watchPods];
}

export function reconcileLauncherObjects(context: FrameworkContext<MPIJob>): Step {
  const { job, view, runningPods } = context;
  const name = job.nameOf('Launcher');
  const account = metadataFor(context, launcherAccount(job));
  const role = reconcileObject(context, Role, name, { rules: rulesFor(job.namesOf('Worker')) });
  return combineSteps([
    reconcileObject(context, ConfigMap, configName(job), {
      data: configFiles(job, runningPods('Worker')),
    }),
    view.get(metadataOf(ServiceAccount), account)
      ? {}
      : missing(create(ServiceAccount, { metadata: account })),
    role,
    // The API server allows a binding only to a Role that it can find.
    role.held ? {} : reconcileObject(context, RoleBinding, name, roleBindingContent(name, account)),
  ]);
}
