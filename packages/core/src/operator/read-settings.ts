import { existsSync } from 'node:fs';
import type { OperatorDefinition, OwnFlag } from '../decision/operator.js';
import { readText } from '../input/streams.js';
import { readConfigFile } from './config-file.js';
import { parseFlags } from './flags.js';
import { layer, type Settings } from './settings.js';

async function valuesOf(
  { name, takes, defaultFile }: OwnFlag,
  given: Settings['flags'],
): Promise<[string, readonly string[]]> {
  const values = given[name] ?? (defaultFile && existsSync(defaultFile) ? [defaultFile] : []);
  return [name, takes === 'file' ? await Promise.all(values.map(readText)) : values];
}

/** The file's settings, with the fields that stand for flags read as those flags. */
async function readFile(definition: OperatorDefinition, path: string): Promise<Partial<Settings>> {
  const { flagFields = {} } = definition;
  const { fields = {}, ...shared } = await readConfigFile(definition, path);
  const argv = Object.entries(flagFields).flatMap(([field, flag]) => {
    const value = fields[field] ?? '';
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return text ? [`--${flag}=${text}`] : [];
  });
  const rest = Object.entries(fields).filter(([field]) => !Object.hasOwn(flagFields, field));
  const asFlags = parseFlags(definition, argv, { readsEnvironment: false });
  return { ...shared, ...asFlags, fields: Object.fromEntries(rest) };
}

export async function readSettings(
  definition: OperatorDefinition,
  argv: readonly string[],
): Promise<Settings> {
  const { config, flags, ...given } = parseFlags(definition, argv);
  const file = config ? await readFile(definition, config) : {};
  const values = { ...file.flags, ...flags };
  const own = await Promise.all((definition.flags ?? []).map((flag) => valuesOf(flag, values)));
  return layer(
    parseFlags(definition, definition.defaults ?? [], { readsEnvironment: false }),
    file,
    { ...given, flags: Object.fromEntries(own) },
  );
}
