import { runOperator } from '@headway-k8s/core/runtime';
import { queueOperator } from '../operator.js';

await runOperator(queueOperator, process.argv.slice(2));
