import type { Ref, Risk, Tier } from './vocabulary.js';

/** The part of a task that workflow code needs. Its brief and criteria are the document `spec`. */
export interface TaskSummary {
  id: string;
  title: string;
  files: string[];
  dependsOn: string[];
  tier: Tier;
  risk: Risk[];
  spec: Ref;
  /** Its plan fixes points of the interface, which the implementer must attest. */
  attests?: boolean;
  /** Its plan has points that only a reader can judge: a tone of copy, or an empty state. */
  subjective?: boolean;
}

/** A problem that verification found, ready to become a task. */
export type Finding = Pick<TaskSummary, 'title' | 'files' | 'spec'>;
