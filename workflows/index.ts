export { build } from './build.js';
export { agent } from './child.js';
export { task } from './task/task.js';
