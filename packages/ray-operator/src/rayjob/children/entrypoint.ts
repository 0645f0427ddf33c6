// `ray job submit` joins its arguments with Python's `list2cmdline`, and Ray runs the result in a
// shell. That escapes each `"`, and puts double quotes around an argument with a space or a tab.

/** The arguments that are joined into exactly this text, if there are any. */
function exactArguments(text: string): string[] | undefined {
  const words = text.match(/"[^"]*"|[^ \t"]+/g) ?? [];
  const isRestored = (word: string) =>
    !word.startsWith('"') || (/[ \t]/.test(word) && !word.endsWith('\\"'));
  if (words.join(' ') !== text || !words.every(isRestored)) return undefined;
  return words.map((word) => (word.startsWith('"') ? word.slice(1, -1) : word));
}

/**
 * The arguments of an `eval` of this text. The leading space gets it double quotes, and
 * `list2cmdline` itself doubles the backslashes before a quote.
 */
function evalArguments(text: string): string[] {
  const escaped = text.replace(/\\+|[$`]/g, (found, at: number) => {
    const isBeforeQuote = (text[at + found.length] ?? '"') === '"';
    return found.startsWith('\\') ? found.repeat(isBeforeQuote ? 1 : 2) : `\\${found}`;
  });
  return ['eval', ` ${escaped}`];
}

/** The arguments with which `ray job submit` has Ray's shell run this entrypoint. */
export function entrypointArguments(entrypoint: string): string[] {
  const text = entrypoint.trim();
  return exactArguments(text) ?? evalArguments(text);
}
