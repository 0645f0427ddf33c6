// Ray 2.61 and later want a token unless they are told that auth is disabled.
import type { Container, Draft } from '@headway-k8s/core';
import type { NamedCluster } from '../names.js';
import { variableOf } from '../spec.js';
import { setVariables } from './container.js';

const MODE = 'RAY_AUTH_MODE';
/** A container that brings a token counts on Ray's default, and must not be left open. */
const TOKENS = ['RAY_AUTH_TOKEN', 'RAY_AUTH_TOKEN_PATH'];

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

/** For a container that talks to Ray, once its command and variables are otherwise complete. */
export function defaultAuthMode({ spec }: NamedCluster, container: Draft<Container>): void {
  const choices = spec?.authOptions?.mode === 'disabled' ? [MODE] : [MODE, ...TOKENS];
  if (choices.some((name) => variableOf(container, name))) return;
  // `env` would override `envFrom`, whose variables only the container itself can see.
  if (choices.some((name) => maySupply(container, name))) {
    const given = choices.map((name) => `\${${name}-}`).join('');
    prependToScript(container, `[ -n "${given}" ] || export ${MODE}=disabled`);
  } else setVariables(container, [{ name: MODE, value: 'disabled' }]);
}
