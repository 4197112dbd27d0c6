import type { BuildEvent, EventKind } from '../../workflows/schemas/events.js';

export type EventRecord<Kind extends EventKind = EventKind> = BuildEvent<Kind> & { serial: number; at: Date };
