import { runOperator } from '@headway-k8s/core/runtime';
import { queueOperator } from '../index.js';

await runOperator(queueOperator, process.argv.slice(2));
