import { Fragment } from 'preact';
import type { CardEvidence } from '../../../workflows/schemas/status.js';
import { count } from './format.js';

/** A longer list starts folded, so that the options stay near. */
const MOST_OPEN = 4;

/** What a person needs in order to approve finished work, or a plan, which has no proof and no size. */
export function Evidence({ evidence, cost, isOfWork }: { evidence: CardEvidence; cost: string; isOfWork: boolean }) {
  const { proof, size, gaps, assumptions, minorFindings } = evidence;
  const lists = Object.entries({ Gaps: gaps, Assumptions: assumptions, 'Minor findings': minorFindings });
  return (
    <dl class="evidence">
      {isOfWork && (
        <>
          <dt>Proof</dt>
          <dd>
            <b>{proof ?? 'There is none.'}</b>
          </dd>
        </>
      )}
      {size && (
        <>
          <dt>Size</dt>
          <dd>
            {count(size.files, 'file')}, <b class="green">+{size.added}</b> <b class="red">−{size.removed}</b>
          </dd>
        </>
      )}
      <dt>Cost</dt>
      <dd>{cost}</dd>
      {lists.map(([name, lines]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd class={name === 'Gaps' && lines.length > 0 ? 'notice' : undefined}>
            {lines.length === 0 ? <span class="quiet">None</span> : <List lines={lines.slice(0, MOST_OPEN)} />}
            {lines.length > MOST_OPEN && (
              <details>
                <summary>{lines.length - MOST_OPEN} more</summary>
                <List lines={lines.slice(MOST_OPEN)} />
              </details>
            )}
          </dd>
        </Fragment>
      ))}
    </dl>
  );
}

const List = ({ lines }: { lines: string[] }) => (
  <ul>
    {lines.map((line, index) => (
      <li key={index}>{line}</li>
    ))}
  </ul>
);
