import type { OperatorDefinition } from '../decision/operator.js';
import { readConfigFile } from './config-file.js';
import { parseFlags } from './flags.js';
import { layer, type Settings } from './settings.js';

export async function readSettings(
  definition: OperatorDefinition,
  argv: readonly string[],
): Promise<Settings> {
  const { config, ...flags } = parseFlags(definition, argv);
  return layer(config ? await readConfigFile(definition, config) : {}, flags);
}
