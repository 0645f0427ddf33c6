// Argo CD's use of deploy/argocd/argocd-cm.yaml, played with a Lua interpreter and jq.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LuaFactory } from 'wasmoon';
import { parse } from 'yaml';
import { run } from './helm.js';
import { ROOT } from './image.js';

const { data } = parse(readFileSync(join(ROOT, 'deploy/argocd/argocd-cm.yaml'), 'utf8'));
const customization = (what: string, { apiVersion, kind }) =>
  data[`resource.customizations.${what}.${apiVersion.split('/')[0]}_${kind}`];
const factory = new LuaFactory();

export async function healthOf(object) {
  const lua = await factory.createEngine({ enableProxy: false });
  try {
    lua.global.set(
      'obj',
      JSON.parse(JSON.stringify(object), (_, value) => value ?? undefined),
    );
    // Argo CD leaves this library out.
    return await lua.doString(`string = nil\n${customization('health', object)}`);
  } finally {
    lua.global.close();
  }
}

export async function withoutIgnored(jq: string, object) {
  const { jqPathExpressions = [] } = parse(customization('ignoreDifferences', object) ?? '{}');
  const filter = ['.', ...jqPathExpressions.map((path) => `del(${path})`)].join(' | ');
  return JSON.parse(await run(jq, [filter], { input: JSON.stringify(object) }));
}

/** Where a live object is out of sync. A field that only it has does not count, except in a list. */
export function differences(desired, live, path = '', inList = false): string[] {
  if (typeof desired !== 'object' || typeof live !== 'object' || !desired || !live)
    return desired === live ? [] : [path];
  const whole = inList || Array.isArray(desired);
  const keys = new Set([...Object.keys(desired), ...(whole ? Object.keys(live) : [])]);
  return [...keys].flatMap((key) => differences(desired[key], live[key], `${path}.${key}`, whole));
}
