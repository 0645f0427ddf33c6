import type { Container } from '@headway-k8s/core';
import { fieldValue, resourceValue } from './downward-api.js';
import { configError, type PodContext } from './runtime.js';

type Source = NonNullable<NonNullable<Container['env']>[number]['valueFrom']>;
export type Store = 'configmap' | 'secret';

/** Replaces `$(NAME)` as Kubernetes does: `$$` is a plain `$`, and an unknown name stays. */
export function expand(text: string, env: ReadonlyMap<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (match, name?: string) =>
    name === undefined ? '$' : (env.get(name) ?? match),
  );
}

/** The data of a ConfigMap or Secret, or undefined if the object is missing. */
export async function storedData(
  store: Store,
  name: string,
  context: PodContext,
  { binary = false } = {},
): Promise<Map<string, Buffer> | undefined> {
  const decode = (data: object | undefined, encoding: BufferEncoding) =>
    Object.entries<string>({ ...data }).map(
      ([key, value]) => [key, Buffer.from(value, encoding)] as const,
    );
  if (store === 'secret') {
    const secret = await context.secret(name);
    return secret && new Map(decode(secret.data, 'base64'));
  }
  const map = await context.configMap(name);
  return (
    map && new Map([...decode(map.data, 'utf8'), ...decode(binary ? map.binaryData : {}, 'base64')])
  );
}

export async function environmentOf(
  container: Container,
  context: PodContext,
  serviceVariables?: ReadonlyMap<string, string>,
): Promise<Map<string, string>> {
  const env = new Map(serviceVariables);
  for (const { configMapRef, secretRef, prefix = '' } of container.envFrom ?? []) {
    const data = await required(secretRef ? 'secret' : 'configmap', secretRef ?? configMapRef);
    for (const [key, value] of data ?? []) env.set(prefix + key, value.toString());
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const resolved = valueFrom ? await valueOf(name, valueFrom) : expand(value, env);
    if (resolved !== undefined) env.set(name, resolved);
  }
  return env;

  async function required(store: Store, { name = '', optional = false } = {}) {
    const data = await storedData(store, name, context);
    if (!data && !optional) throw configError(`${store} "${name}" not found`);
    return data;
  }

  async function valueOf(variable: string, source: Source): Promise<string | undefined> {
    if (source.fieldRef) return fieldValue(source.fieldRef.fieldPath, context);
    if (source.resourceFieldRef) return resourceValue(source.resourceFieldRef, context, container);

    const ref = source.secretKeyRef ?? source.configMapKeyRef;
    if (!ref) {
      throw configError(
        `env ${variable}: the local node cannot read ${Object.keys(source).join()}`,
      );
    }
    const data = await required(source.secretKeyRef ? 'secret' : 'configmap', ref);
    const value = data?.get(ref.key);
    if (value || ref.optional) return value?.toString();
    const kind = source.secretKeyRef ? 'Secret' : 'ConfigMap';
    const namespace = context.pod.metadata.namespace ?? '';
    throw configError(`couldn't find key ${ref.key} in ${kind} ${namespace}/${ref.name ?? ''}`);
  }
}
