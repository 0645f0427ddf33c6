// `serveConfigV2`, as Ray is sent it.
import { createHash } from 'node:crypto';
import type { FieldError } from '@headway-k8s/core';
import { valueAt } from '@headway-k8s/jobs';
import { parseYamlMap, unreadable } from '../../common/yaml-map.js';

/** A cluster keeps its config in an annotation, and all of those must fit in 256 KiB. */
const MAX_BYTES = 128 * 1024;

export interface ServeConfig {
  readonly body: object;
  readonly digest: string;
  /** The names of its applications. */
  readonly names: readonly unknown[];
}

function parse(text: string) {
  if (Buffer.byteLength(text) > MAX_BYTES) throw new Error(`it is longer than ${MAX_BYTES} bytes`);
  const body = parseYamlMap(text, 8 * MAX_BYTES);
  const applications = valueAt(body, ['applications']);
  if (!body || !Array.isArray(applications)) throw new Error('it has no such list');
  return { body, names: applications.map((one) => valueAt(one, ['name']) || 'default') };
}

export function serveConfigErrors(text = ''): FieldError[] {
  return unreadable('spec.serveConfigV2', 'a YAML map with a list of applications', () =>
    parse(text),
  );
}

/**
 * Undefined for a text that is not valid. `percent` scales the config's own `target_capacity`,
 * which is 100 by default.
 */
export function readServeConfig(text: string, percent?: number): ServeConfig | undefined {
  let parsed;
  try {
    parsed = parse(text);
  } catch {
    return undefined;
  }
  const { body, names } = parsed;
  const digest = createHash('sha256')
    .update(`${percent ?? ''}\n${text}`)
    .digest('hex');
  if (percent === undefined) return { body, digest, names };
  const own = valueAt(body, ['target_capacity']) ?? 100;
  const capacity = typeof own === 'number' ? (own * percent) / 100 : own;
  return { body: { ...body, target_capacity: capacity }, digest, names };
}
