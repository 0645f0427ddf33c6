// One job at length, for the web page.
export { readDetails, type JobDetails } from './details.js';
export { readEvents, type EventList, type JobEvent } from './events.js';
export { type PodDetails } from './pods.js';
export { type Moment } from './timeline.js';
export { readYaml } from './yaml.js';
