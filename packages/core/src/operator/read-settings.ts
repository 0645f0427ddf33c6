import { existsSync } from 'node:fs';
import type { OperatorDefinition } from '../decision/operator.js';
import type { OwnFlag } from '../decision/settings.js';
import { readText } from '../input/streams.js';
import { UserError } from '../input/user-error.js';
import { readConfigFile } from './config-file.js';
import { parseFlags } from './flags.js';
import type { Settings } from './settings.js';
import { DEFAULTS } from './shared-flags.js';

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

/** Later layers win, except where they say nothing. */
function layer(...layers: readonly Partial<Settings>[]): Settings {
  const said = layers
    .flatMap((settings) => Object.entries<unknown>(settings))
    .filter(([, value]) => value !== undefined);
  const featureGates = Object.fromEntries(
    layers.flatMap(({ featureGates = {} }) => Object.entries(featureGates)),
  );
  const { TLSOptions = true, ...operatorGates } = featureGates;
  const settings: Settings = {
    ...DEFAULTS,
    ...Object.fromEntries(said),
    featureGates: operatorGates,
  };

  const { leaseMs, renewDeadlineMs, retryMs, tls, qps, burst } = settings;
  if (!(leaseMs > renewDeadlineMs && renewDeadlineMs > retryMs && retryMs > 0)) {
    throw new UserError('leader election needs lease duration > renew deadline > retry period > 0');
  }
  if (!TLSOptions && (tls.minVersion ?? tls.ciphers))
    throw new UserError('tls is set, but the feature gate TLSOptions is off');
  if (burst !== undefined && qps === undefined)
    throw new UserError('a request burst is set without a rate (qps) to go with it');
  if (settings.registersWebhooks && !settings.webhookService)
    throw new UserError('--register-webhooks needs --webhook-service-name');
  return settings;
}
