const THROWN = /^(\w*Error\b|FATAL ERROR: )/;

/** The line of a Node program's output that best says why it ended or is stuck. */
export function lastWords(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() !== '');
  const last = lines.at(-1) ?? 'it wrote nothing';
  // After a crash, the error is followed by its stack, its fields and Node's version.
  return logged(last) ?? lines.findLast((line) => THROWN.test(line)) ?? last;
}

function logged(line: string): string | undefined {
  try {
    const { message } = JSON.parse(line) as { message?: string };
    return message;
  } catch {
    return undefined;
  }
}
