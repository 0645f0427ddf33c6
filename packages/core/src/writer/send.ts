import type { Caches } from '../cache/caches.js';
import type { ApiWrite } from '../decision/plan.js';
import { WAIT_ANNOTATION_PREFIX } from '../decision/wait-annotation.js';
import { describeFieldErrors } from '../objects/field-errors.js';
import { parseJson, stringifyJson } from '../objects/json.js';
import { nestingErrors } from '../objects/nesting.js';
import type { KubeObject } from '../objects/object.js';
import { isErased, type ApiClient } from '../transport/api-client.js';
import { ApiError, hasCode } from '../transport/api-error.js';
import type { CallOptions } from '../transport/requester.js';

export type Result =
  /** `object` is undefined when the write removed it. */
  | { readonly outcome: 'stored'; readonly object: KubeObject | undefined }
  | {
      /**
       * - `stale`: the object has changed or gone since it was read.
       * - `taken`: the name is in use.
       * - `refused`: it did not happen.
       * - `unknown`: it may have happened.
       */
      readonly outcome: 'stale' | 'taken' | 'refused' | 'unknown';
      readonly error: unknown;
    };

export interface SendContext extends CallOptions {
  readonly client: ApiClient;
  readonly caches: Caches;
}

function withoutWaits<T>(manifest: T): T {
  if (!JSON.stringify(manifest).includes(WAIT_ANNOTATION_PREFIX)) return manifest;
  return parseJson(
    stringifyJson(manifest, (key, value) =>
      key.startsWith(WAIT_ANNOTATION_PREFIX) ? undefined : value,
    ),
  ) as T;
}

export function request(
  write: ApiWrite,
  version: string | undefined,
  context: Omit<SendContext, 'caches'> & { readonly dryRun?: boolean },
): Promise<KubeObject | undefined> {
  const { client, signal, onWarning, dryRun } = context;
  const call = { signal, onWarning, dryRun };
  if (write.verb === 'create') return client.create(write.kind, withoutWaits(write.manifest), call);

  const { kind, target } = write;
  const { name, namespace, uid } = target.metadata;
  const resourceVersion = version ?? target.metadata.resourceVersion;
  switch (write.verb) {
    case 'patch': {
      const metadata = { ...(write.patch?.['metadata'] as object | undefined), resourceVersion };
      return client.patch(
        kind,
        target.metadata,
        { ...write.patch, metadata },
        { ...call, subresource: write.subresource },
      );
    }
    case 'applyStatus': {
      const fields = { metadata: { name, namespace, resourceVersion }, status: write.status };
      return client.apply(kind, fields, { ...call, subresource: 'status', manager: write.manager });
    }
    case 'delete': {
      const preconditions = write.ifUnchanged ? { uid, resourceVersion } : { uid };
      return client.delete(kind, target.metadata, {
        ...call,
        preconditions,
        propagation: write.propagation,
        gracePeriodSeconds: write.force ? 0 : undefined,
      });
    }
  }
}

function bodyOf(write: ApiWrite): object | undefined {
  if (write.verb === 'create') return write.manifest;
  if (write.verb === 'applyStatus') return { status: write.status };
  return write.verb === 'patch' ? write.patch : undefined;
}

function classify(write: ApiWrite, error: unknown): Result {
  if (!(error instanceof ApiError) || error.code >= 500) return { outcome: 'unknown', error };
  if (write.verb !== 'create')
    return { outcome: hasCode(error, 404, 409) ? 'stale' : 'refused', error };
  const taken = error.reason === 'AlreadyExists' && write.manifest.metadata.name !== undefined;
  return { outcome: taken ? 'taken' : 'refused', error };
}

/**
 * Sends one write, and stores the reply in the caches. `version` is from an earlier write to the
 * same object.
 */
export async function send(
  write: ApiWrite,
  version: string | undefined,
  context: SendContext,
): Promise<Result> {
  // Refuse a field that the cache cut for its depth, since sending it would lose the rest.
  const tooDeep = nestingErrors(bodyOf(write));
  if (tooDeep.length > 0)
    return { outcome: 'refused', error: new Error(describeFieldErrors(tooDeep)) };

  let reply: KubeObject | undefined;
  try {
    reply = await request(write, version, context);
  } catch (error) {
    return classify(write, error);
  }

  const object = reply && !isErased(reply) ? reply : undefined;
  const target = write.verb === 'create' ? undefined : write.target;
  for (const { store } of context.caches.holding(write.kind)) {
    if (object) store.learn(object);
    else if (target) store.learnGone(target);
  }
  if (
    target &&
    write.verb !== 'delete' &&
    object?.metadata.resourceVersion === target.metadata.resourceVersion
  ) {
    // Treat an unchanged version as a refusal, or every pass would plan the same write again at
    // once.
    const message =
      'the API server accepted the change but did not store it; a schema or a webhook drops it';
    return { outcome: 'refused', error: new Error(message) };
  }
  return { outcome: 'stored', object };
}
