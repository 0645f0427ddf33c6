// The docs' tables of flags, from their declarations.
import type { OwnFlag } from '@headway-k8s/core';
import { definitionOf, SHARED_FLAGS, STALL_FLAGS } from '@headway-k8s/core/internal';
import { SUSPECT_FLAGS } from '@headway-k8s/queue-operator';
import { code, table } from './markdown.js';
import { PACKAGINGS } from './operators.js';

type Flag = OwnFlag & { readonly aliases?: readonly { readonly name: string }[] };

const SUSPECTS: readonly Flag[] = Object.values(SUSPECT_FLAGS);

function rowOf({
  name,
  help,
  default: usual,
  defaultFile,
  aliases = [],
  variable,
  field,
}: Flag): string[] {
  const otherNames = [
    ...aliases.map((alias) => code(`--${alias.name}`)),
    variable ? code(variable) : [],
    field ? `${code(field)} in the file` : [],
  ].flat();
  const byDefault = defaultFile ? `${code(defaultFile)}, if it exists` : usual ? code(usual) : '';
  const meaning = otherNames.length > 0 ? `${help} Also ${otherNames.join(', ')}.` : help;
  return [code(`--${name}`), byDefault, meaning];
}

function flagsOf(owner: string): readonly Flag[] {
  if (owner === 'suspects') return SUSPECTS;
  const packaging = PACKAGINGS.find(({ name }) => name === owner);
  if (!packaging) return [...SHARED_FLAGS, ...STALL_FLAGS];
  return (definitionOf(packaging.operator).flags ?? []).filter(
    (flag) => ![...STALL_FLAGS, ...SUSPECTS].includes(flag),
  );
}

/** Rewrites the table that follows each `<!-- flags: OPERATOR -->`, or `shared`, or `suspects`. */
export function withFlagTables(page: string): string {
  return page.replace(
    /^(<!-- flags: (\w+) -->\n<!-- prettier-ignore -->)(\n\|.*)*/gm,
    (_, marks: string, owner: string) => {
      const head = ['Flag', 'Default', 'Meaning'];
      return `${marks}\n${table(head, flagsOf(owner).map(rowOf))}`;
    },
  );
}
