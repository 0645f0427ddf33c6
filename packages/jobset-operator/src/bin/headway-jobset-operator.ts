import { runOperator } from '@headway-k8s/core/runtime';
import { jobSetOperator } from '../index.js';

await runOperator(jobSetOperator, process.argv.slice(2));
