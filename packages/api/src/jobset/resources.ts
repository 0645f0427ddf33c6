import { JobSet } from './jobset.js';

export const jobSetResources = [JobSet];
