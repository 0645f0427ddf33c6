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
import { VISIT_LABEL } from './marks.js';
import { storedKindOf } from './vacancy.js';

/** Both count from the last progress. */
const PATIENCE_MS = 120_000;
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
    // An aggregated API may be down, and a CRD may just have gone.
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

/** Removes what one visit marked, with all that is in its namespaces and all objects of its CRDs. */
export async function sweep(client: ApiClient, visit: string): Promise<void> {
  const labels = { matchLabels: { [VISIT_LABEL]: visit } };
  const list = async (kind: Kind, selection = {}) =>
    (await client.list(metadataOf(kind), selection).catch(ignoreGone))?.items ?? [];
  const remove = (kind: Kind, { metadata }: KubeObject, gracePeriodSeconds?: number) =>
    client
      .delete(kind, metadata, { preconditions: { uid: metadata.uid }, gracePeriodSeconds })
      .catch(ignoreGone);
  const release = async (kind: Kind, { metadata }: KubeObject) => {
    if (!metadata.finalizers?.length) return;
    const change = { metadata: { uid: metadata.uid, finalizers: null } };
    await client.patch(kind, metadata, change).catch(ignoreGone);
  };
  const ownNodes = new Set<string>();

  /** Gives the names of what was still there. */
  async function round(): Promise<string[]> {
    const kinds = await deletableKinds(client);
    const left: string[] = [];
    const removeMarked = async (kind: Kind) => {
      for (const object of await list(kind, { labels })) {
        left.push(`${kind.kind} ${object.metadata.name}`);
        if (kind.kind === Node.kind) ownNodes.add(object.metadata.name);
        if (!isDeleting(object)) await remove(kind, object);
        if (kind.namespaced) await release(kind, object);
      }
    };

    // The operators are gone, so nothing answers their webhooks or lifts their finalizers.
    await Promise.all(kinds.filter(({ group }) => group === ADMISSION).map(removeMarked));
    const { items: crds } = await client.list(CustomResourceDefinition, { labels });
    for (const crd of crds) {
      const conversion = { strategy: 'None', webhook: null };
      await client
        .patch(CustomResourceDefinition, crd.metadata, { spec: { conversion } })
        .catch(ignoreGone);
      const kind = storedKindOf(crd);
      await Promise.all((await list(kind)).map((object) => release(kind, object)));
    }
    const isOurs = ({ group, plural }: Kind) =>
      crds.some(({ metadata }) => metadata.name === `${plural}.${group}`);
    const others = kinds.filter((kind) => kind.group !== ADMISSION && !isOurs(kind));
    await Promise.all(others.map(removeMarked));

    const namespaces = (await list(Namespace, { labels })).map(({ metadata }) => metadata.name);
    const isInside = ({ metadata }: KubeObject) => namespaces.includes(metadata.namespace ?? '');
    if (namespaces.length > 0) {
      const releaseInside = async (kind: Kind) =>
        Promise.all((await list(kind)).filter(isInside).map((object) => release(kind, object)));
      await Promise.all(others.filter(({ namespaced }) => namespaced).map(releaseInside));
    }

    // No kubelet will confirm the end of a Pod whose Node has gone, a DaemonSet's included.
    const nodes = (await list(Node)).map(({ metadata }) => metadata.name);
    const stranded = (await client.list(Pod)).items.filter((pod) => {
      const { nodeName = '' } = pod.spec;
      return !nodes.includes(nodeName) && (ownNodes.has(nodeName) || isInside(pod));
    });
    await Promise.all(stranded.map((pod) => remove(Pod, pod, 0)));
    return left;
  }

  /** The namespace controller sleeps for half of a Pod's grace period, even if the Pod goes sooner. */
  async function wakeNamespaces(): Promise<void> {
    const change = { metadata: { annotations: { [VISIT_LABEL]: new Date().toISOString() } } };
    for (const { metadata } of await list(Namespace, { labels })) {
      await client.patch(Namespace, metadata, change).catch(ignoreGone);
    }
  }

  let fewest = Infinity;
  let progressAt = Date.now();
  for (;;) {
    const startedAt = Date.now();
    let trouble;
    try {
      const left = await round();
      if (left.length === 0) return;
      trouble = `${left.length} left, such as ${left.slice(0, 3).join(', ')}`;
      if (left.length < fewest) {
        fewest = left.length;
        progressAt = Date.now();
      } else if (Date.now() - progressAt > STALL_MS) await wakeNamespaces();
    } catch (error) {
      trouble = messageOf(error);
    }
    if (Date.now() - progressAt > PATIENCE_MS) {
      throw new UserError(`Cannot remove all that is labelled ${VISIT_LABEL}=${visit}: ${trouble}`);
    }
    // A busy server needs its time for the deleting.
    await sleep(Math.max(PAUSE_MS, Date.now() - startedAt));
  }
}
