import type { BrowserCheck, Screenshot } from '../../../../core/ledger/documents.js';
import { useLive } from '../live.js';
import { Empty, Entries, Labelled, Loaded, Panel, Signal, type TabProps, TaskPicker } from '../parts.js';
import { pathOf } from '../route.js';
import { Picture } from './picture.js';

function Pair({ build, shot: { route, state, width, before, after } }: { build: string; shot: Screenshot }) {
  const caption = `${route}${state && `, ${state}`}, at ${width} px`;
  return (
    <figure class="pair">
      <figcaption>{caption}</figcaption>
      <div>
        <small>Before</small>
        {before ? <Picture build={build} name={before} alt={`${caption}, before`} /> : <Empty>No baseline</Empty>}
      </div>
      <div>
        <small>After</small>
        <Picture build={build} name={after} alt={`${caption}, after`} />
      </div>
    </figure>
  );
}

const Check = ({ build, check }: { build: string; check: BrowserCheck }) => (
  <li>
    <div class="row">
      <h3>{`${check.task}, attempt ${check.attempt}`}</h3>
      <Signal state={check.outcome} />
    </div>
    {check.reason && <p class="verbatim">{check.reason}</p>}
    {check.problems.map((text, index) => (
      <Labelled key={index} colour="red" label="Problem" text={text} />
    ))}
    {check.warnings.map((text, index) => (
      <Labelled key={index} colour="amber" label="Warning" text={text} />
    ))}
    {check.screenshots.map((shot, index) => (
      <Pair key={index} build={build} shot={shot} />
    ))}
  </li>
);

export function BrowserChecks({ status, item }: TabProps) {
  const isWanted = ({ task }: BrowserCheck) => !item || task === item;
  return (
    <Panel title="Browser checks" aside={<TaskPicker status={status} item={item} tab="spot-checks" />}>
      <Loaded live={useLive<BrowserCheck[]>(pathOf(status.id, 'spot-checks'))}>
        {(checks) => (
          <Entries none="No browser checks. When a task changes a page, a browser opens it, and screenshots appear here.">
            {checks.map((check, index) => isWanted(check) && <Check key={index} build={status.id} check={check} />)}
          </Entries>
        )}
      </Loaded>
    </Panel>
  );
}
