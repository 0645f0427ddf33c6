import { Command, Option } from 'commander';
import { programName, type OperatorDefinition } from '../decision/operator.js';
import { plainHelp, type OwnFlag } from '../decision/settings.js';
import type { Settings } from './settings.js';
import { SHARED_FLAGS, type GivenFlags } from './shared-flags.js';

const variableOf = (flag: string): string => `HEADWAY_${flag.replaceAll('-', '_').toUpperCase()}`;

const collect = (value: string, earlier: readonly string[] = []) => [...earlier, value];

/** Throws a `CommanderError` once it has printed the help, or one line about a bad flag. */
export function parseFlags(
  definition: OperatorDefinition,
  argv: readonly string[],
  { readsEnvironment = true } = {},
): GivenFlags {
  const { name, description, flags: own = [], defaults = [], variables = {} } = definition;
  const command = new Command(programName(name))
    .description(description)
    .exitOverride()
    .configureOutput({
      outputError: (message, write) => write(`${message.trim().replaceAll('\n', ' ')}\n`),
    });
  if (definition.version) command.version(definition.version, '--version');

  /** Gives the name under which Commander keeps its value. */
  function add(flag: OwnFlag, parse: (text: string) => unknown): string {
    const [, usual = flag.default] =
      defaults.find((one) => one.startsWith(`--${flag.name}=`))?.split('=') ?? [];
    const help = plainHelp(flag.help) + (usual ? ` Default: ${usual}` : '');
    const option =
      flag.takes === 'true|false'
        ? new Option(`--${flag.name} [${flag.takes}]`, help).preset('true')
        : new Option(`--${flag.name} <${flag.takes}>`, help);
    const [upstreams = flag.variable] =
      Object.entries(variables).find(([, one]) => one === flag.name) ?? [];
    const variable = upstreams && process.env[upstreams] ? upstreams : variableOf(flag.name);
    option.argParser(parse);
    command.addOption(readsEnvironment ? option.env(variable) : option);
    return option.attributeName();
  }

  const ownOptions = own.map((flag) => [flag.name, add(flag, collect)] as const);
  // An alias comes first, so that the flag's own name wins.
  const options = SHARED_FLAGS.flatMap((flag) => [
    ...(flag.aliases ?? []).map(({ name: alias, takes = flag.takes, parse = flag.parse }) => {
      const help = `Upstream's name for --${flag.name}.`;
      return [flag.setting, add({ name: alias, takes, help }, parse)] as const;
    }),
    [flag.setting, add(flag, flag.parse)] as const,
  ]);
  const values = command.parse(argv, { from: 'user' }).opts<Record<string, unknown>>();
  const given = (from: readonly (readonly [string, string])[]) =>
    Object.fromEntries(
      // Commander gives an empty text for a flag whose value says nothing.
      from.flatMap(([key, attribute]) =>
        (values[attribute] ?? '') === '' ? [] : [[key, values[attribute]]],
      ),
    );
  return { ...given(options), flags: given(ownOptions) as Settings['flags'] };
}
