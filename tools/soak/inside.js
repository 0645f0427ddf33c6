// Loaded into an operator's process ahead of its bundle, to move its clock and weigh its heap.
import { createServer } from 'node:http';
import { getHeapCodeStatistics, getHeapStatistics } from 'node:v8';

const FLAG = '--inside-port=';
const [flag] = process.argv.splice(
  process.argv.findIndex((argument) => argument.startsWith(FLAG)),
  1,
);

const trueNow = Date.now;
let offsetMs = 0;
Date.now = () => trueNow() + offsetMs;

/** V8 goes on compiling and discarding code for hours, by megabytes, so that is not weighed. */
function weighData() {
  globalThis.gc();
  const code = getHeapCodeStatistics();
  const { used_heap_size } = getHeapStatistics();
  return used_heap_size - code.code_and_metadata_size - code.bytecode_and_metadata_size;
}

createServer(({ url }, response) => {
  const [, order, value] = url.split('/');
  if (order === 'clock') offsetMs = Number(value);
  response.end(String(order === 'clock' ? offsetMs : weighData()));
})
  .listen(Number(flag.slice(FLAG.length)), '127.0.0.1')
  .unref();
