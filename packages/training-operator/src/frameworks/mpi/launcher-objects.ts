// What a launcher needs to start processes in its workers: files, an identity, and the right to exec.
import type { MPIJob } from '@headway-k8s/api';
import { ConfigMap, create, hasLabel, metadataOf, Pod, ServiceAccount } from '@headway-k8s/core';
import type { Use } from '@headway-k8s/core';
import { combineSteps, Role, RoleBinding, roleBindingContent, type Step } from '@headway-k8s/jobs';
import { metadataFor, missing, reconcileObject } from '../../replicas/app-objects.js';
import type { FrameworkContext } from '../../spec/framework.js';
import { configFiles } from './config-files.js';
import { configName, launcherAccount } from './pods.js';

export const LAUNCHER_USES: readonly Use[] = [
  ...[ConfigMap, Role, RoleBinding].map((kind): Use => ({
    kind: metadataOf(kind),
    watch: hasLabel('app'),
    verbs: ['create', 'patch'],
  })),
  { kind: metadataOf(ServiceAccount), watch: true, verbs: ['create'] },
  { kind: Pod, grants: [{ subresource: 'exec', verbs: ['create'] }] },
];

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
