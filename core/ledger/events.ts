import type { BuildEvent } from '../../workflows/ports.js';

export interface EventRecord extends BuildEvent {
  serial: number;
  at: Date;
}
