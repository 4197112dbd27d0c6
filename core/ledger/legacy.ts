import type { EventData } from '../../workflows/schemas/events.js';
import type { BrowserCheck, FindingRecord } from './documents.js';

// Release 0.1.0 stored some facts only as sentences. This is the one file that reads facts out of our own prose, and it
// matches that release's wording, which can no longer change. It runs when a row is read, not in a migration, because an
// activity that the old release scheduled can still store such a row after the upgrade.

const after = (text: string, prefix: RegExp): string | undefined =>
  prefix.exec(text) ? text.replace(prefix, '') : undefined;
const listIn = (text: string | undefined) => text?.split('\n')[0]?.replace(/\.$/, '').split(', ');

const EVENT_DATA: { [Kind in keyof EventData]?: (text: string) => EventData[Kind] } = {
  'card-answered': (text) => ({ note: after(text, /^Card \S+ was answered "[^"]*": /) }),
  critique: (text) => ({ warning: text.replace(/^The critic warns: /, '') }),
  ended: (text) => ({ strayFiles: listIn(after(text, /^.*It changed files that the proposal was not classed for: /)) }),
  quality: (text) => ({
    target: /^(?:At \w+,|.*made things worse:) (.+?) (?:is -?\d|gives no number)/.exec(text)?.[1],
  }),
  verified: (text) => ({
    missedTargets: text
      .split('A quality target is missed. ')
      .slice(1)
      .map((reading) => reading.trim()),
  }),
  widened: (text) => ({ paths: listIn(after(text, /^The partition was widened to /)) ?? [] }),
};

/** The data of an event that was stored without any. Undefined for a kind that has none. */
export const legacyEventData = (kind: string, text: string): EventData[keyof EventData] | undefined =>
  EVENT_DATA[kind as keyof EventData]?.(text);

/** What a proposed correction is about, from the first line of its detail. */
export const legacySubject = (detail: string): string => detail.split('\n')[0]?.replace(/^.*?: /, '') ?? '';

/** Why a finding asks for a decision to be revisited, if it does. */
export const legacyRevisit = ({ description }: FindingRecord) => after(description, /^\S+ must be revisited: /);

const NOT_ABOUT_THE_PAGE = /^(No route is known|Static checks: found nothing)|which the check does not reach/;

/** Fills in the fields that a browser check of release 0.1.0 lacks. */
export const upgradeBrowserCheck = (
  check: BrowserCheck,
): Required<Pick<BrowserCheck, 'findings' | 'serverFailed'>> => ({
  findings:
    check.findings ??
    check.warnings
      .filter((text) => !NOT_ABOUT_THE_PAGE.test(text))
      .map((text) => text.replace(', as before the task', '')),
  serverFailed: check.serverFailed ?? check.problems[0]?.startsWith('the dev server') ?? false,
});
