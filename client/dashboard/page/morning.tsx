import { describeOthers, describeProofLevel, describeSize, nameHeld } from '../../../workflows/rules/morning.js';
import { holds } from '../../../workflows/rules/proof.js';
import type { Morning, MorningBuild, Need } from '../../../workflows/schemas/morning.js';
import { Cards } from './cards.js';
import { dollars } from './format.js';
import { useAction } from './live.js';
import { ErrorNotice, Panel, Signal, WithCode } from './parts.js';
import { linkTo, pathOf } from './route.js';

const sizeAndCost = (build: MorningBuild) => [describeSize(build), dollars(build.spentUsd)].filter(Boolean).join(' · ');

function aboutCard(need: Need): string {
  const { build, others } = need;
  if (others > 0) return describeOthers(need);
  return build.proof ? `${describeProofLevel(build)} · ${sizeAndCost(build)}` : '';
}

function Paused({ build: { id, goal } }: { build: MorningBuild }) {
  const { busy, refusal, send } = useAction();
  return (
    <div class="row">
      <Signal state="paused" />
      <a href={linkTo(id)}>{goal}</a>
      <button type="button" aria-label={`Resume ${id}`} aria-disabled={busy} onClick={() => send(pathOf(id, 'resume'))}>
        Resume
      </button>
      <ErrorNotice text={refusal} />
    </div>
  );
}

const Ready = ({ build }: { build: MorningBuild }) => (
  <li>
    <a href={linkTo(build.id)}>{build.goal}</a>
    <small class="row" title={build.proof?.summary}>
      <Signal state={build.proof && holds(build.proof.level) && build.verified ? 'done' : 'waiting'}>
        {describeProofLevel(build)}
      </Signal>
      {sizeAndCost(build)}
      {build.pullRequest && /^https?:/.test(build.pullRequest.url) && (
        <a href={build.pullRequest.url}>Pull request #{build.pullRequest.number}</a>
      )}
    </small>
  </li>
);

const Failed = ({ build: { id, goal, state, spentUsd, outcome = '' } }: { build: MorningBuild }) => (
  <li>
    <a href={linkTo(id)}>{goal}</a>
    <small>
      <Signal state={state} /> · {dollars(spentUsd)} · <WithCode text={outcome} />
    </small>
  </li>
);

const Count = ({ shown, total }: { shown: number; total: number }) => (
  <small>{shown < total ? `${shown} of ${total}` : total}, from the last 24 hours</small>
);

/** What `nightyard morning` prints, with cards that can be answered. */
export function MorningLead({ morning: { needsYou, totals, ...lists }, most }: { morning: Morning; most: number }) {
  const [ready, failed] = [lists.ready.slice(0, most), lists.failed.slice(0, most)];
  const held = lists.held.slice(0, most);
  const asking = needsYou.flatMap((need) =>
    need.card ? { ...need.build, budget: need.build, cards: [need.card], about: aboutCard(need) } : [],
  );
  return (
    <>
      <Cards builds={asking} named />
      {needsYou.map(({ card, build }) => !card && <Paused key={build.id} build={build} />)}
      <div class="morning">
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
