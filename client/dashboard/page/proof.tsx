import { type Entry, listFirst, listNotes, listSections, summarize } from '../../../workflows/rules/proof.js';
import type { Level, Proof } from '../../../workflows/schemas/proof.js';
import type { Status } from '../../../workflows/schemas/status.js';
import { Panel } from './parts.js';
import { linkTo } from './route.js';

/** Each name is an element, and a new project can have thousands of tests. */
const MOST_NAMES = 200;
/** A longer list starts folded. */
const MOST_OPEN = 8;

const COLOURS: Record<Level, string> = {
  proven: 'green',
  passing: 'blue',
  unproven: 'amber',
  weakened: 'red',
  broken: 'red',
};

export const ProofSentence = ({ proof }: { proof: Proof }) => (
  <p class={`proof-sentence ${COLOURS[proof.level]}`}>{summarize(proof)}</p>
);

const Names = ({ names }: { names: string[] }) => (
  <>
    {listFirst(names, MOST_NAMES, (name) => name).map((name, index) => (
      <li key={index}>{index < MOST_NAMES ? <code>{name}</code> : name}</li>
    ))}
  </>
);

const Item = ({ entry: { text, names } }: { entry: Entry }) =>
  text === undefined ? (
    <Names names={names} />
  ) : (
    <li>
      {text}
      {names.length > 0 && (
        <ul>
          <Names names={names} />
        </ul>
      )}
    </li>
  );

export function ProofPanel({ status, proof }: { status: Status; proof: Proof }) {
  const hasMarks = proof.unguarded.length + proof.unexercised.length > 0;
  return (
    <Panel title="Proof" aside={hasMarks && <a href={linkTo(status.id, 'changes')}>See what the tests miss</a>}>
      <div class="proof-lists">
        {listSections(proof).map(({ heading, entries, isConcern }) => {
          const size = entries.reduce((sum, { text, names }) => sum + (text === undefined ? names.length : 1), 0);
          return (
            <details key={heading} open={isConcern && size <= MOST_OPEN}>
              <summary>
                {heading} <b class={isConcern ? 'amber' : undefined}>{size}</b>
              </summary>
              <ul>
                {entries.map((entry, index) => (
                  <Item key={index} entry={entry} />
                ))}
              </ul>
            </details>
          );
        })}
      </div>
      <p class="quiet">{listNotes(proof, status).join(' ')}</p>
    </Panel>
  );
}
