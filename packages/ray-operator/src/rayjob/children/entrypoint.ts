// `ray job submit` joins its arguments into the text that Ray's shell runs. Ray 2.52 puts an argument
// that has a space in double quotes, and Ray 2.61 puts it in single quotes.

/** Escapes, quoted text and comments, in which a shell sees no operator. */
const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=^|\s)#[^\n]*/gs;
const OPERATOR = /[;&|<>\n]|^\(/;
/** The characters that mean something else between double quotes than between single ones. */
const SPECIAL_IN_DOUBLE_QUOTES = /[$`\\]/;

/**
 * The arguments that have Ray run all of an entrypoint such as `a && b`, of which the submitter's
 * shell would run `b` itself. Undefined for a single command.
 */
export function compoundCommand(entrypoint: string): string[] | undefined {
  const text = entrypoint.trim();
  if (!OPERATOR.test(text.replace(QUOTED, '').trim())) return undefined;
  const script = SPECIAL_IN_DOUBLE_QUOTES.test(text)
    ? `source <(base64 -d <<< ${Buffer.from(text).toString('base64')})`
    : text;
  // Without a space, the older Ray would not quote it.
  return ['bash', '-c', script.includes(' ') ? script : ` ${script}`];
}
