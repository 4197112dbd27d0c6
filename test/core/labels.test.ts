import { describe, expect, test } from 'vitest';
import { itemIdOf, judgeIssue, nextStep } from '../../core/queue/labels.js';
import { describeIssue } from '../../core/trackers/watch/comment.js';

const at = (second) => `2026-01-01T00:00:0${second}Z`;
const team = (second) => ({ at: at(second), by: 'owner', isTeam: true });
const outsider = (second) => ({ at: at(second), by: 'reporter', isTeam: false });
const labelling = { id: '7', ...team(5) };

describe('an issue', () => {
  test.for([
    ['that the team labelled', {}, 'build'],
    ['that an outsider edited before that', { edits: [outsider(4)] }, 'build'],
    ['that the team edited after that', { edits: [team(6)] }, 'build'],
    ['that an outsider edited after that', { edits: [outsider(6)] }, 'hold'],
    ['that an outsider edited in the same second', { edits: [outsider(5)] }, 'hold'],
    ['that an outsider edited, and then the team', { edits: [team(7), outsider(6)] }, 'hold'],
    [
      'that an outsider edited later, in another zone',
      { edits: [{ ...outsider(0), at: '2025-12-31T23:00:06.000-0100' }] },
      'hold',
    ],
    ['that an outsider edited at an unknown time', { edits: [{ ...outsider(0), at: '' }] }, 'hold'],
    ['that an outsider labelled', { labelling: { id: '7', ...outsider(5) } }, 'leave'],
    ['whose labelling is not known', { labelling: undefined }, 'leave'],
    ['that is closed', { state: 'closed' }, 'leave'],
    ['that has lost the label', { state: 'unlabelled' }, 'leave'],
  ])('%s', ([, change, kind]) => {
    expect(judgeIssue({ state: 'labelled', labelling, edits: [], ...change }, 'GitHub').kind).toBe(kind);
  });

  test('has one item for each labelling', () => {
    const source = { site: { api: 'https://api.github.com' } };
    const idOf = (key, id) => itemIdOf({ source, key, labelling: { id } });
    expect(idOf('acme/shop#12', '7')).toMatch(/^issue-12-[0-9a-f]{6}$/);
    expect(idOf('SHOP-12', '7')).toMatch(/^shop-12-[0-9a-f]{6}$/);
    expect(idOf('Acme/Shop#12', '7')).toBe(idOf('acme/shop#12', '7'));
    expect(new Set([idOf('acme/shop#12', '7'), idOf('acme/shop#12', '8'), idOf('acme/till#12', '7')]).size).toBe(3);
  });
});

test.for([
  [undefined, undefined, 'none'],
  ['new', undefined, 'add'],
  ['new held', undefined, 'add'],
  ['new', 'new queued', 'none'],
  ['new held', 'new queued', 'hold'],
  ['new held', 'new queued held', 'none'],
  ['new', 'new queued held', 'release'],
  ['new held', 'new building', 'none'],
  ['new', 'new over', 'none'],
  [undefined, 'old queued', 'withdraw'],
  [undefined, 'old starting', 'none'],
  [undefined, 'old building', 'cancel'],
  [undefined, 'old over', 'none'],
  ['new', 'old queued held', 'withdraw'],
  ['new', 'old starting', 'none'],
  ['new', 'old building', 'cancel'],
  ['new', 'old over', 'add'],
])('where the label calls for %s and the item is %s, the step is %s', ([called, had, step]) => {
  const [[wantedId, holdFor], [id, stage, heldFor]] = [called, had].map((words) => words?.split(' ') ?? []);
  expect(nextStep({ wanted: wantedId && { id: wantedId, holdFor }, item: id && { id, stage, heldFor } })).toBe(step);
});

describe('the comment on an issue', () => {
  const status = { id: 'i', branch: 'nightyard/i', base: 'a', tip: 'b', cards: [], proof: null };
  const card = { id: 'c1', kind: 'decision', question: 'Up?', options: [{ id: 'yes', label: 'Yes' }] };

  test.for([
    [{ state: 'waiting', cards: [card] }, /^Needs a person.*c1 \(decision\): Up\? Options: yes: Yes$/],
    [{ state: 'failed', outcome: 'No way.' }, /it is failed\. No way\..*put it on again/],
    [{ state: 'done', tip: 'a' }, /^Done.*Nothing has landed/],
    [{ state: 'done', trackers: { problems: ['GitHub is down.'] } }, /nightyard\/i.*held up: GitHub is down/],
    [
      { state: 'done', pullRequest: { url: 'https://h/pull/2' } },
      /^Done: the build i has ended\. https:\/\/h\/pull\/2$/,
    ],
  ])('tells of a build that is %j', ([change, words]) => {
    const { paragraphs, questions, link = [] } = describeIssue({ item: 'i' }, undefined, { ...status, ...change });
    expect([paragraphs, questions, link].flat().join(' ')).toMatch(words);
  });

  test('keeps the questions of the build before, which the next one reads with their answers', () => {
    expect(describeIssue({ item: 'i', questions: ['Up?'] }, { state: 'queued', reason: null }, undefined)).toEqual({
      paragraphs: ['Queued, as i.', 'The build before it asked:'],
      questions: ['Up?'],
    });
  });
});
