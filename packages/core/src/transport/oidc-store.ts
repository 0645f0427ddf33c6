// Reads and stores a user's OIDC tokens in a kubeconfig. It edits the text, so that all else stays
// as written.
import { stat } from 'node:fs/promises';
import { isAlias, isNode, isScalar, parseDocument, visit, type YAMLMap } from 'yaml';
import { parseDocuments } from '../input/documents.js';
import type { KubeconfigFile, OidcConfig, OidcTokens, UserEntry } from './kubeconfig-file.js';
import { readKubeconfigFile } from './kubeconfig-file.js';
import { rewriteKubeconfig } from './kubeconfig-rewrite.js';

const configIn = ({ users }: KubeconfigFile, name: string): OidcConfig | undefined =>
  users?.find((user) => user.name === name)?.user?.['auth-provider']?.config;

/**
 * Reads the user's config again. Returns undefined if the file cannot be reread, as with a pipe.
 */
export async function storedConfig({ path, name }: UserEntry): Promise<OidcConfig | undefined> {
  try {
    return (await stat(path)).isFile() ? configIn(await readKubeconfigFile(path), name) : undefined;
  } catch {
    return undefined;
  }
}

/** Where a field's key starts and ends, and where its value ends. */
function spanOf(map: YAMLMap, field: string): [number, number, number] | undefined {
  const { key, value } = map.items.find(({ key }) => isScalar(key) && key.value === field) ?? {};
  if (!isNode(key) || !key.range || !isNode(value) || !value.range) return undefined;
  return [key.range[0], key.range[1], value.range[1]];
}

/**
 * Writes the tokens into the text. A field that the map lacks is inserted before `refresh-token`.
 */
function withTokens(text: string, map: YAMLMap, tokens: OidcTokens): string {
  const [first = 0] = spanOf(map, 'refresh-token') ?? [];
  const indent = text.slice(text.lastIndexOf('\n', first) + 1, first);
  const separator = map.flow ? ', ' : `${text.includes('\r\n') ? '\r\n' : '\n'}${indent}`;
  const edits = Object.entries(tokens).map(([field, token]) => {
    const value = `: ${JSON.stringify(token)}`;
    const [, from, to] = spanOf(map, field) ?? [];
    if (from === undefined)
      return { from: first, to: first, put: `"${field}"${value}${separator}` };
    // Trim the span, which for a folded or empty value includes the space after it.
    return { from, to: from + text.slice(from, to).trimEnd().length, put: value };
  });
  return edits
    .sort((a, b) => b.from - a.from)
    .reduce((result, { from, to, put }) => result.slice(0, from) + put + result.slice(to), text);
}

function holds(text: string, { path, name }: UserEntry, tokens: OidcTokens): boolean {
  try {
    const config = configIn(parseDocuments(text, path)[0]?.value as KubeconfigFile, name);
    return Object.entries(tokens).every(
      ([key, token]) => config?.[key as keyof OidcTokens] === token,
    );
  } catch {
    return false;
  }
}

/**
 * Stores tokens only if the file still has the refresh token `spent`, so that a newer login is not
 * undone.
 */
export function storeTokens(
  entry: UserEntry,
  spent: string | undefined,
  tokens: OidcTokens,
): Promise<void> {
  return rewriteKubeconfig(entry.path, (text) => {
    if (holds(text, entry, tokens)) return text;
    if (!holds(text, entry, { 'refresh-token': spent })) throw new Error('it has changed');
    // Search the whole file, since an alias or a merge key can put the user's map anywhere.
    const edited: string[] = [];
    visit(parseDocument(text, { version: '1.1' }), {
      Map(_, map) {
        const token = map.get('refresh-token');
        if (token === spent || isAlias(token)) edited.push(withTokens(text, map, tokens));
      },
    });
    const result = edited.find((candidate) => holds(candidate, entry, tokens));
    if (!result) throw new Error('its tokens cannot be changed without changing other fields');
    return result;
  });
}
