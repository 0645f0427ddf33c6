import { setTimeout as sleep } from 'node:timers/promises';
import {
  CustomResourceDefinition,
  defineKind,
  isDeleting,
  metadataOf,
  Namespace,
  Node,
  Pod,
  type Kind,
  type KubeObject,
} from '@headway-k8s/core';
import { hasCode, messageOf } from '@headway-k8s/core/internal';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';
import { RUN_ID_LABEL } from './labelling-client.js';
import { storedKindOf } from './lock.js';

/** The timeout and the stall delay both count from the last round that deleted something. */
const TIMEOUT_MS = 120_000;
const STALL_MS = 6000;
const PAUSE_MS = 800;
const ADMISSION = 'admissionregistration.k8s.io';

interface Groups {
  readonly groups: readonly { name: string; preferredVersion: { version: string } }[];
}
interface Resources {
  readonly resources: readonly {
    name: string;
    kind: string;
    namespaced: boolean;
    verbs: string[];
  }[];
}

async function deletableKinds(client: ApiClient): Promise<Kind[]> {
  const { groups } = (await client.request('/apis')) as Groups;
  const core = { name: '', preferredVersion: { version: 'v1' } };
  const kinds = [core, ...groups].map(async ({ name: group, preferredVersion: { version } }) => {
    const path = group ? `/apis/${group}/${version}` : '/api/v1';
    // An aggregated API may be down, or a CRD may just have been deleted.
    const { resources } = (await client.request(path).catch((error: unknown) => {
      if (!hasCode(error, 404, 503)) throw error;
      return { resources: [] };
    })) as Resources;
    return resources
      .filter(
        ({ name, verbs }) =>
          name !== 'events' && ['list', 'delete'].every((verb) => verbs.includes(verb)),
      )
      .map(({ name: plural, kind, namespaced }) =>
        defineKind({ group, version, kind, plural, namespaced }),
      );
  });
  return (await Promise.all(kinds)).flat();
}

const ignoreGone = (error: unknown) => {
  if (!hasCode(error, 404, 409)) throw error;
  return undefined;
};

/** Deletes the objects that one run labelled, with everything in its namespaces and of its CRDs. */
export async function deleteRunObjects(client: ApiClient, runId: string): Promise<void> {
  const labels = { matchLabels: { [RUN_ID_LABEL]: runId } };
  const list = async (kind: Kind, selection = {}) =>
    (await client.list(metadataOf(kind), selection).catch(ignoreGone))?.items ?? [];
  const remove = (kind: Kind, { metadata }: KubeObject, gracePeriodSeconds?: number) =>
    client
      .delete(kind, metadata, { preconditions: { uid: metadata.uid }, gracePeriodSeconds })
      .catch(ignoreGone);
  const removeFinalizers = async (kind: Kind, { metadata }: KubeObject) => {
    if (!metadata.finalizers?.length) return;
    const change = { metadata: { uid: metadata.uid, finalizers: null } };
    await client.patch(kind, metadata, change).catch(ignoreGone);
  };
  const ownNodes = new Set<string>();

  /** One round of deletions. Returns the names of the objects that still existed. */
  async function round(): Promise<string[]> {
    const kinds = await deletableKinds(client);
    const left: string[] = [];
    const removeLabelled = async (kind: Kind) => {
      for (const object of await list(kind, { labels })) {
        left.push(`${kind.kind} ${object.metadata.name}`);
        if (kind.kind === Node.kind) ownNodes.add(object.metadata.name);
        if (!isDeleting(object)) await remove(kind, object);
        if (kind.namespaced) await removeFinalizers(kind, object);
      }
    };

    // The operators have stopped, so nothing serves their webhooks or removes their finalizers.
    await Promise.all(kinds.filter(({ group }) => group === ADMISSION).map(removeLabelled));
    const { items: crds } = await client.list(CustomResourceDefinition, { labels });
    for (const crd of crds) {
      const conversion = { strategy: 'None', webhook: null };
      await client
        .patch(CustomResourceDefinition, crd.metadata, { spec: { conversion } })
        .catch(ignoreGone);
      const kind = storedKindOf(crd);
      await Promise.all((await list(kind)).map((object) => removeFinalizers(kind, object)));
    }
    const isOurs = ({ group, plural }: Kind) =>
      crds.some(({ metadata }) => metadata.name === `${plural}.${group}`);
    const others = kinds.filter((kind) => kind.group !== ADMISSION && !isOurs(kind));
    await Promise.all(others.map(removeLabelled));

    const namespaces = (await list(Namespace, { labels })).map(({ metadata }) => metadata.name);
    const isInside = ({ metadata }: KubeObject) => namespaces.includes(metadata.namespace ?? '');
    if (namespaces.length > 0) {
      const removeFinalizersInside = async (kind: Kind) =>
        Promise.all(
          (await list(kind)).filter(isInside).map((object) => removeFinalizers(kind, object)),
        );
      await Promise.all(others.filter(({ namespaced }) => namespaced).map(removeFinalizersInside));
    }

    // Force-delete Pods whose Node is gone, including DaemonSet Pods: no kubelet will confirm that
    // they stopped.
    const nodes = (await list(Node)).map(({ metadata }) => metadata.name);
    const orphanedPods = (await client.list(Pod)).items.filter((pod) => {
      const { nodeName = '' } = pod.spec;
      return !nodes.includes(nodeName) && (ownNodes.has(nodeName) || isInside(pod));
    });
    await Promise.all(orphanedPods.map((pod) => remove(Pod, pod, 0)));
    return left;
  }

  /**
   * Touches the namespaces, because their controller sleeps for half of a Pod's grace period even
   * if the Pod is gone sooner.
   */
  async function touchNamespaces(): Promise<void> {
    const change = { metadata: { annotations: { [RUN_ID_LABEL]: new Date().toISOString() } } };
    for (const { metadata } of await list(Namespace, { labels })) {
      await client.patch(Namespace, metadata, change).catch(ignoreGone);
    }
  }

  let fewest = Infinity;
  let progressAt = Date.now();
  for (;;) {
    const startedAt = Date.now();
    let problem;
    try {
      const left = await round();
      if (left.length === 0) return;
      problem = `${left.length} left, such as ${left.slice(0, 3).join(', ')}`;
      if (left.length < fewest) {
        fewest = left.length;
        progressAt = Date.now();
      } else if (Date.now() - progressAt > STALL_MS) await touchNamespaces();
    } catch (error) {
      problem = messageOf(error);
    }
    if (Date.now() - progressAt > TIMEOUT_MS) {
      throw new UserError(
        `Cannot remove all that is labelled ${RUN_ID_LABEL}=${runId}: ${problem}`,
      );
    }
    // Pause for at least as long as the round took, so that a busy API server has time to delete.
    await sleep(Math.max(PAUSE_MS, Date.now() - startedAt));
  }
}
