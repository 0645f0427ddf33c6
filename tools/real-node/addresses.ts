// All of these are in the suite's own network namespace, which has no route out.
export const HOST_ADDRESS = '10.77.0.1';
export const NODE_ADDRESS = '10.77.0.2';
export const POD_RANGE = '10.244.0.0/24';
export const SERVICE_RANGE = '10.96.0.0/16';
export const API_SERVICE_ADDRESS = '10.96.0.1';
export const REGISTRY_PORT = 5000;
export const NODE_NAME = 'guest';
