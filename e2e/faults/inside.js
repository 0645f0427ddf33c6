// Loaded into an operator's process ahead of its bundle, to move its clock and weigh its heap.
import { createServer } from 'node:http';
import { getHeapStatistics } from 'node:v8';

const FLAG = '--inside-port=';
const [flag] = process.argv.splice(
  process.argv.findIndex((argument) => argument.startsWith(FLAG)),
  1,
);

const trueNow = Date.now;
let offsetMs = 0;
Date.now = () => trueNow() + offsetMs;

createServer(({ url }, response) => {
  const [, order, value] = url.split('/');
  if (order === 'clock') offsetMs = Number(value);
  else globalThis.gc();
  response.end(String(order === 'clock' ? offsetMs : getHeapStatistics().used_heap_size));
})
  .listen(Number(flag.slice(FLAG.length)), '127.0.0.1')
  .unref();
