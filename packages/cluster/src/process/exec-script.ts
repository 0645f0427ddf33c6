export const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** A shell script that execs `argv` with exactly this environment. */
export function execScript(
  argv: readonly string[],
  env: ReadonlyMap<string, string>,
  { before = '', redirections = '</dev/null 2>&1' } = {},
): string {
  const [program = ''] = argv;
  // A shell would drop variables such as `a.b`, so they go through `env`.
  const words = [...[...env].map(([name, value]) => `${name}=${value}`), ...argv].map(quote);
  const missing = `exec: ${JSON.stringify(program)}: executable file not found in $PATH`;
  const isRunnable = program.includes('/')
    ? `[ -x ${quote(program)} ]`
    : `(PATH=${quote(env.get('PATH') ?? '')}; command -v -- ${quote(program)} >/dev/null)`;
  return `${isRunnable} || { printf '%s\\n' ${quote(missing)} >&2; exit 127; }
${before}
exec env -i -- ${words.join(' ')} ${redirections} 3>&-
`;
}

/**
 * The `nsenter` arguments for a shell in a container's namespaces. It reads its script from stdin.
 */
export const shellBeside = (pid: number) => [
  ...['-t', String(pid), '-n', '-u', '-i', '-m', '-p', '-r', '-w'],
  ...['/bin/sh', '-s'],
];
