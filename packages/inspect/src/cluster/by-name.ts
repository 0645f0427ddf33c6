// Finds a job by its name alone, and says what may have been meant by a name that nothing has.
import { Workload } from '@headway-k8s/api';
import { controllerOf, metadataOf, type Kind, type KubeObject } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { GATED_KINDS, JOB_KINDS, JOB_KINDS_BY_NAME } from '@headway-k8s/jobs';
import type { Connection } from './connection.js';
import { nearest } from './nearest.js';
import { readOnce } from './reader.js';

export interface Found {
  readonly kind: Kind;
  readonly object: KubeObject;
}

const MAX_SUGGESTED = 3;

const titleOf = ({ kind, metadata }: KubeObject) => `${kind.toLowerCase()}/${metadata.name}`;

async function named(
  { client, discovery, namespace }: Connection,
  kinds: readonly Kind[],
  name: string,
) {
  const reads = kinds
    .filter((kind) => !discovery.notInstalled(kind))
    .map(async (kind): Promise<Found[]> => {
      const object = await client.get(kind, { name, namespace }).catch((error: unknown) => {
        if (!hasCode(error, 403)) throw error;
      });
      return object ? [{ kind, object }] : [];
    });
  const found = (await Promise.all(reads)).flat();
  // A child may have its parent's name, as a RayJob's submitter does.
  const uids = new Set(found.map(({ object }) => object.metadata.uid));
  return found.filter(({ object }) => !uids.has(controllerOf(object)?.uid ?? ''));
}

/** Those of this very name, or else of the nearest one, or else of names that contain it. */
function likeliest(name: string, objects: readonly KubeObject[]): KubeObject[] {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  const heads = objects.filter((object) => !uids.has(controllerOf(object)?.uid ?? ''));
  const near = nearest(
    name,
    heads.map(({ metadata }) => metadata.name),
  );
  return heads.filter(({ metadata }) =>
    near ? metadata.name === near : metadata.name.includes(name),
  );
}

export async function notFound(
  connection: Connection,
  name: string,
  kind?: Kind,
): Promise<UserError> {
  const { namespace } = connection;
  const isOfCluster = kind?.namespaced === false;
  const kinds = [
    ...(kind ? [kind] : []),
    ...(isOfCluster ? [] : JOB_KINDS_BY_NAME.map((one) => one.kind)),
  ];
  const reader = readOnce(connection);
  const lists = await Promise.all(
    kinds.map((one) =>
      reader.list(metadataOf(one), { namespace: one.namespaced ? namespace : undefined }),
    ),
  );
  const titles = new Set(
    likeliest(
      name,
      lists.flatMap(({ found }) => found),
    ).map(titleOf),
  );
  const where = isOfCluster ? '' : ` in namespace ${namespace}`;
  const meant = [...titles].slice(0, MAX_SUGGESTED).join(' or ');
  const hasUnseen = !kind && lists.some(({ unseen }) => unseen);
  const hint = meant
    ? `; did you mean ${meant}?`
    : hasUnseen
      ? ', of the kinds that you may read'
      : '';
  return new UserError(`there is no ${kind?.kind ?? 'job'} "${name}"${where}${hint}`);
}

/** A job goes before a Workload, a Pod or a Deployment of the same name. */
export async function findByName(connection: Connection, name: string): Promise<Found> {
  for (const kinds of [JOB_KINDS.map(({ kind }) => kind), [...GATED_KINDS, Workload]]) {
    const [first, ...others] = await named(connection, kinds, name);
    if (!first) continue;
    if (others.length === 0) return first;
    const titles = [first, ...others].map(({ object }) => titleOf(object));
    throw new UserError(`several jobs are named "${name}"; say ${titles.join(' or ')}`);
  }
  throw await notFound(connection, name);
}
