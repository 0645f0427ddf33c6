export const jobSetResources = [];
