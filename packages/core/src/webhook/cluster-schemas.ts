import type { EmbeddedType } from '../objects/kind.js';
import { withDeadline } from '../time/deadline.js';
import type { Environment } from '../transport/environment.js';
import type { FieldNames } from './unknown-fields.js';

interface OpenApiSchema {
  readonly $ref?: string;
  readonly allOf?: readonly OpenApiSchema[];
  readonly items?: OpenApiSchema;
  readonly properties?: Readonly<Record<string, OpenApiSchema>>;
  readonly additionalProperties?: OpenApiSchema;
}

type Types = ReadonlyMap<string, FieldNames>;

/** Short enough to leave the admission rule time to answer. */
const TIMEOUT_MS = 5000;
/** The least time between two reads of a document, whether the first failed or may be outdated. */
const REUSE_MS = 10_000;
const ANYTHING: FieldNames = {};

function typesIn(document: unknown): Types {
  const { schemas } = (document as { components: { schemas: Record<string, OpenApiSchema> } })
    .components;
  const types = new Map(Object.keys(schemas).map((name): [string, FieldNames] => [name, {}]));
  function namesOf({
    $ref,
    allOf,
    items,
    properties,
    additionalProperties,
  }: OpenApiSchema): FieldNames {
    if ($ref) return types.get($ref.slice($ref.lastIndexOf('/') + 1)) ?? ANYTHING;
    const inner = items ?? allOf?.[0];
    if (inner) return namesOf(inner);
    if (additionalProperties) return { values: namesOf(additionalProperties) };
    if (!properties) return ANYTHING;
    return {
      fields: new Map(Object.entries(properties).map(([name, one]) => [name, namesOf(one)])),
    };
  }
  for (const [name, names] of types) Object.assign(names, namesOf(schemas[name] ?? {}));
  return types;
}

/**
 * The field names of the cluster's built-in types, from its OpenAPI documents, each read on first
 * use.
 */
export class ClusterSchemas {
  private readonly documents = new Map<
    string,
    { readonly at: number; readonly types: Promise<Types> }
  >();

  constructor(private readonly environment: Pick<Environment, 'client' | 'clock'>) {}

  /** A type's field names as last read, however long ago. */
  known(type: EmbeddedType): Promise<FieldNames> {
    return this.namesOf(type, Infinity);
  }

  /**
   * A type's field names, read again unless they are recent, since an upgrade of the cluster adds
   * fields.
   */
  current(type: EmbeddedType): Promise<FieldNames> {
    return this.namesOf(type, REUSE_MS);
  }

  private async namesOf({ apiVersion, name }: EmbeddedType, maxAgeMs: number): Promise<FieldNames> {
    const { client, clock } = this.environment;
    let document = this.documents.get(apiVersion);
    if (!document || clock.monotonic() - document.at > maxAgeMs) {
      const path = `/openapi/v3/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
      const types = withDeadline(clock, TIMEOUT_MS, undefined, async (signal) =>
        typesIn(await client.request(path, undefined, { signal })),
      );
      this.documents.set(apiVersion, (document = { at: clock.monotonic(), types }));
    }
    const names = (await document.types).get(name);
    if (!names) throw new Error(`it has no ${name}`);
    return names;
  }
}
