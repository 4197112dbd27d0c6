import type { ComponentChildren } from 'preact';
import { describeOthers, describeProofLevel, describeSize, nameHeld } from '../../../workflows/rules/morning.js';
import { holds } from '../../../workflows/rules/proof.js';
import type { MorningBuild, Need } from '../../../workflows/schemas/morning.js';
import type { BoardData } from '../board.js';
import { Cards } from './cards.js';
import { describeSpend } from './format.js';
import { useAction } from './live.js';
import { Outcome, Panel, Signal, WithCode } from './parts.js';
import { linkTo, pathOf } from './route.js';

const cost = ({ spentUsd, unconfirmedUsd }: MorningBuild) => describeSpend({ spentUsd, unconfirmedUsd });
const sizeAndCost = (build: MorningBuild) => [describeSize(build), cost(build)].filter(Boolean).join(' · ');

function aboutCard(need: Need): string {
  const { build, others } = need;
  if (others > 0) return describeOthers(need);
  return build.proof && !need.card?.evidence ? `${describeProofLevel(build)} · ${sizeAndCost(build)}` : '';
}

function Paused({ build: { id, goal } }: { build: MorningBuild }) {
  const action = useAction();
  const { busy, send } = action;
  return (
    <div class="row">
      <Signal state="paused" />
      <a href={linkTo(id)}>{goal}</a>
      <button type="button" aria-label={`Resume ${id}`} aria-disabled={busy} onClick={() => send(pathOf(id, 'resume'))}>
        Resume
      </button>
      <Outcome action={action} />
    </div>
  );
}

const Ready = ({ build }: { build: MorningBuild }) => (
  <li>
    <a href={linkTo(build.id)}>{build.goal}</a>
    <small class="row" title={build.proof?.summary}>
      <Signal state={build.proof && holds(build.proof.level) && build.verified && !build.gaps ? 'done' : 'waiting'}>
        {describeProofLevel(build)}
      </Signal>
      {build.gaps && <b class="amber">{build.gaps}</b>}
      {sizeAndCost(build)}
      {build.pullRequest && /^https?:/.test(build.pullRequest.url) && (
        <a href={build.pullRequest.url}>Pull request #{build.pullRequest.number}</a>
      )}
    </small>
  </li>
);

const Failed = ({ build }: { build: MorningBuild }) => (
  <li>
    <a href={linkTo(build.id)}>{build.goal}</a>
    <small>
      <Signal state={build.state} /> · {cost(build)} · <WithCode text={build.outcome ?? ''} />
    </small>
  </li>
);

const Count = ({ shown, total }: { shown: number; total: number }) => (
  <small>{shown < total ? `${shown} of ${total}` : total}, from the last 24 hours</small>
);

type LeadProps = Pick<BoardData, 'morning' | 'phases'> & { most: number; children: ComponentChildren };

/** What `nightyard morning` prints, with cards that can be answered. `children` is the first of its panels. */
export function MorningLead({ morning: { needsYou, totals, ...lists }, phases, most, children }: LeadProps) {
  const [ready, failed] = [lists.ready.slice(0, most), lists.failed.slice(0, most)];
  const held = lists.held.slice(0, most);
  const asking = needsYou.flatMap((need) =>
    need.card
      ? { ...need.build, phase: phases[need.build.id], budget: need.build, cards: [need.card], about: aboutCard(need) }
      : [],
  );
  return (
    <>
      <Cards builds={asking} named />
      {needsYou.map(({ card, build }) => !card && <Paused key={build.id} build={build} />)}
      <div class="morning">
        {children}
        {ready.length > 0 && (
          <Panel title="Ready" aside={<Count shown={ready.length} total={totals.ready} />}>
            <ul>
              {ready.map((build) => (
                <Ready key={build.id} build={build} />
              ))}
            </ul>
          </Panel>
        )}
        {failed.length > 0 && (
          <Panel title="Failed" aside={<Count shown={failed.length} total={totals.failed} />}>
            <ul>
              {failed.map((build) => (
                <Failed key={build.id} build={build} />
              ))}
            </ul>
          </Panel>
        )}
        {held.length > 0 && (
          <Panel title="Held" aside={<small>{totals.held}</small>}>
            <ul>
              {held.map((group) => (
                <li key={group.reason}>
                  <b>{nameHeld(group)}</b>
                  <small>
                    <WithCode text={group.reason} />
                  </small>
                </li>
              ))}
            </ul>
          </Panel>
        )}
      </div>
    </>
  );
}
