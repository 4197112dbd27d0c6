import { beforeAll, describe, expect, test } from 'vitest';
import { eventsOf, firstValue, RELEASES, recordedHistories, startOf } from '../support/fixtures.js';
import { CURRENT } from './current-code.js';
import { observe, replay } from './replay.js';

/**
 * What has been added since the last recording, such as 'activity runLinter' or 'stage lint'. When you add a line here,
 * also make a scenario in test/support/recorder/scenarios.ts reach it. The next recording then empties this list.
 */
const NOT_YET_RECORDED = [];

const HISTORIES = Object.fromEntries(RELEASES.map((release) => [release, recordedHistories(release)]));
const ALL = Object.values(HISTORIES).flat();

/** For each history, what the current code does when it replays it. */
let observed = new Map();
beforeAll(async () => {
  observed = await observe(ALL);
});

/** Copies those of the named fields that an object has. */
const pick = (object, names) =>
  Object.fromEntries(names.filter((name) => object?.[name] !== undefined).map((name) => [name, object[name]]));

const IDENTIFYING = ['build', 'task', 'id', 'step', 'key', 'workspace', 'workspaces'];
const COUNTING = ['turn', 'number', 'round', 'attempt', 'revision', 'halts'];

/**
 * The parts of an activity's input that say which effect it is. If one of them changed, a build that was upgraded
 * midway would repeat the effect or look in the wrong workspace. Texts for people and models are left out.
 */
const identityOf = (input) => ({
  ...pick(input, [...IDENTIFYING, ...COUNTING]),
  ...(input?.agent && { agent: pick(input.agent, ['id', 'role', 'workspace']) }),
  ...(input?.events && { events: input.events.map((event) => pick(event, ['key', 'kind', 'task'])) }),
  ...(input?.cards && { cards: input.cards.map((card) => pick(card, ['id', 'kind'])) }),
  ...(input?.note?.kind && { note: pick(input.note, ['kind', 'task']) }),
});

const scheduledIn = (history) =>
  eventsOf(history, 'activityTaskScheduled').map(({ activityId, activityType, input }) => ({
    id: activityId,
    type: activityType.name,
    input: firstValue(input),
  }));

/** A local activity leaves only a marker in the history, with its name and result but not its input. */
const localActivitiesIn = (history) =>
  eventsOf(history, 'markerRecorded')
    .filter(({ markerName }) => markerName === 'core_local_activity')
    .map(({ details }) => firstValue(details.data).activity_type);

describe.for(RELEASES)('the histories of release %s', (release) => {
  const histories = HISTORIES[release];

  test('replay on the current bundle', async () => {
    expect(histories.map((history) => startOf(history).workflowId)).toEqual(
      expect.arrayContaining(['running', 'waiting', 'stale']),
    );
    expect(await replay({ workflowBundle: { codePath: 'dist/workflow-bundle.js' } }, histories)).toEqual([]);
  });

  // Temporal's replay compares the order and the names of activities, but not their inputs.
  test('get the same step ids, workspace names, event keys and child ids from the current code', () => {
    for (const history of histories) {
      const { workflowId } = startOf(history);
      const now = observed.get(history);
      const scheduled = scheduledIn(history);
      for (const { id, type, input } of scheduled) {
        const current = now.activities.find((activity) => activity.id === id);
        expect({ type: current?.type, ...identityOf(current?.input) }, `${workflowId}, activity ${id}`).toMatchObject({
          type,
          ...identityOf(input),
        });
      }

      // A history that is still open may end before the last things that the code schedules.
      const children = eventsOf(history, 'startChildWorkflowExecutionInitiated');
      expect(now.children.slice(0, children.length), `${workflowId}, children`).toEqual(
        children.map((child) => ({ type: child.workflowType.name, id: child.workflowId })),
      );
      const signals = eventsOf(history, 'signalExternalWorkflowExecutionInitiated');
      expect(now.signals.slice(0, signals.length), `${workflowId}, signals`).toMatchObject(
        signals.map(({ signalName, input }) => ({
          name: signalName,
          ...(firstValue(input)?.note && { input: identityOf(firstValue(input)) }),
        })),
      );

      // The input of `startTools` is not recorded, but it must name a turn for which the model was called.
      const turnOf = ({ input }) => `${input.agent.id}, turn ${input.turn}, in ${input.agent.workspace}`;
      const turns = scheduled.filter(({ type }) => type === 'callModel').map(turnOf);
      for (const local of now.localActivities.filter(({ type }) => type === 'startTools'))
        expect(turns, `${workflowId}, local activities`).toContain(turnOf(local));
    }
  });
});

describe('the recorded histories together', () => {
  test('cover every workflow type, activity, task stage and phase of the current code', () => {
    const activities = ALL.flatMap(scheduledIn);
    const recorded = {
      'workflow type': ALL.map((history) => startOf(history).workflowType.name),
      activity: [...activities.map(({ type }) => type), ...ALL.flatMap(localActivitiesIn)],
      stage: [...observed.values()].flatMap(({ stages }) => stages),
      phase: activities.filter(({ type }) => type === 'record').map(({ input }) => input.headline.phase),
    };
    const missing = Object.entries(CURRENT).flatMap(([kind, names]) =>
      names.filter((name) => !recorded[kind].includes(name)).map((name) => `${kind} ${name}`),
    );
    expect(missing.sort()).toEqual(NOT_YET_RECORDED.toSorted());

    // This also proves that the lists of the current code are whole.
    const gone = Object.entries(recorded).flatMap(([kind, names]) =>
      [...new Set(names)].filter((name) => !CURRENT[kind].includes(name)).map((name) => `${kind} ${name}`),
    );
    expect(gone, 'A release has used these, so they must stay.').toEqual([]);
  });

  test('hold a local activity, and both sides of a continue-as-new', () => {
    expect(ALL.flatMap(localActivitiesIn)).not.toEqual([]);
    const successors = ALL.flatMap((history) => eventsOf(history, 'workflowExecutionContinuedAsNew'));
    expect(successors).not.toEqual([]);
    expect(ALL.map((history) => startOf(history).originalExecutionRunId)).toEqual(
      expect.arrayContaining(successors.map(({ newExecutionRunId }) => newExecutionRunId)),
    );
  });
});
