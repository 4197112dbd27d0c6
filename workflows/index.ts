export { build } from './build.js';
export { adviser, agent } from './child.js';
export { designBatch } from './design.js';
export { task } from './task/task.js';
