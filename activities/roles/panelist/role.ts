import { reviewing } from '../reviewer/role.js';
import { role } from '../role.js';

export const panelist = role('panelist', reviewing);
