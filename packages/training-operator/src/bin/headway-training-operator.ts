import { runOperator } from '@headway-k8s/core/runtime';
import { trainingOperator } from '../operator.js';

await runOperator(trainingOperator);
