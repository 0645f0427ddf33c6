import { runOperator } from '@headway-k8s/core/runtime';
import { rayOperator } from '../operator.js';

await runOperator(rayOperator);
