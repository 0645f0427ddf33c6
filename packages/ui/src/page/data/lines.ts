/** The whole lines of a body. They end if nothing at all comes for `silenceMs`. */
export async function* linesOf(body: NonNullable<Response['body']>, silenceMs: number) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ''; ;) {
    const timer = setTimeout(() => void reader.cancel(), silenceMs);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) return;
    const [end = '', ...more] = value.split('\n');
    const lines = [unfinished + end, ...more];
    unfinished = lines.pop() ?? '';
    yield* lines;
  }
}
