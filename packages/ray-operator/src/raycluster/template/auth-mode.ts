// Ray 2.61 and later require a token unless auth is explicitly disabled.
import type { Container, Draft } from '@headway-k8s/core';
import { setVariables } from '../../cluster-spec/container.js';
import type { NamedCluster } from '../../cluster-spec/names.js';
import { variableOf } from '../../cluster-spec/spec.js';

const MODE = 'RAY_AUTH_MODE';
/** A container that brings a token counts on Ray's default, and must not be left open. */
const TOKENS = ['RAY_AUTH_TOKEN', 'RAY_AUTH_TOKEN_PATH', 'RAY_ENABLE_K8S_TOKEN_AUTH'];
/** Ray reads this file when no variable gives a token. */
const TOKEN_FILE = '~/.ray/auth_token';

const mayMountToken = ({ volumeMounts = [] }: Container) =>
  volumeMounts.some(({ mountPath }) => /\/\.ray(\/|\/auth_token)?$/.test(mountPath));

const maySupply = ({ envFrom = [] }: Container, name: string) =>
  envFrom.some(({ prefix = '' }) => name.startsWith(prefix));

/** Puts `line` before the script of `sh -c` or `bash -c`. Any other command is left as it is. */
function prependToScript(container: Draft<Container>, line: string): void {
  const { command = [], args = [] } = container;
  const words = [...command, ...args];
  const at = words.findIndex((word, index) => index > 0 && !word.startsWith('-'));
  const options = words.slice(1, at).join('');
  const isScript = at > 0 && /^[-celux]*c[-celux]*$/.test(options);
  if (!isScript || !/(^|\/)(ba)?sh$/.test(command[0] ?? '')) return;
  const [list, index] = at < command.length ? [command, at] : [args, at - command.length];
  list[index] = `${line}\n${words[at] ?? ''}`;
}

/**
 * Disables auth in a container that sets no mode or token. Call it once the command and variables
 * are complete.
 */
export function defaultAuthMode({ spec }: NamedCluster, container: Draft<Container>): void {
  const heedsTokens = spec?.authOptions?.mode !== 'disabled';
  const choices = heedsTokens ? [MODE, ...TOKENS] : [MODE];
  if (choices.some((name) => variableOf(container, name))) return;
  // Only the container itself can see what `envFrom` and a volume supply, and `env` would override it.
  const given = choices.map((name) => `\${${name}-}`).join('');
  const checks = [
    ...(choices.some((name) => maySupply(container, name)) ? [`[ -n "${given}" ]`] : []),
    ...(heedsTokens && mayMountToken(container) ? [`[ -e ${TOKEN_FILE} ]`] : []),
  ];
  if (checks.length === 0) setVariables(container, [{ name: MODE, value: 'disabled' }]);
  else prependToScript(container, [...checks, `export ${MODE}=disabled`].join(' || '));
}
