import { existsSync } from 'node:fs';
import type { OperatorDefinition, OwnFlag } from '../decision/operator.js';
import { readText } from '../input/documents.js';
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

export async function readSettings(
  definition: OperatorDefinition,
  argv: readonly string[],
): Promise<Settings> {
  const { config, flags = {}, ...given } = parseFlags(definition, argv);
  const own = await Promise.all((definition.flags ?? []).map((flag) => valuesOf(flag, flags)));
  return layer(
    parseFlags(definition, definition.defaults ?? [], { readsEnvironment: false }),
    config ? await readConfigFile(definition, config) : {},
    { ...given, flags: Object.fromEntries(own) },
  );
}
