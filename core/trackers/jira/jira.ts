import { z } from 'zod';
import { JIRA_STAGES, type JiraSite, type Ticket } from '../../ledger/tracking.js';
import { isSince } from '../../queue/labels.js';
import { isRefusal, TrackerError } from '../http.js';
import type { SyncContext } from '../sync-context.js';
import type { Tracker } from '../tracker.js';
import { node, textOf } from './adf.js';
import { isListed, isSameName, JiraApi } from './api.js';
import { syncEpic } from './epic.js';
import { fileFindings } from './findings.js';
import { JiraWriter } from './writer.js';

const RIGHTS = ['BROWSE_PROJECTS', 'CREATE_ISSUES', 'EDIT_ISSUES', 'TRANSITION_ISSUES', 'ADD_COMMENTS', 'LINK_ISSUES'];

const ticketShape = z.object({
  key: z.string().regex(/^\w+-\d+$/),
  fields: z.object({ summary: z.string(), description: node.nullish(), issuetype: z.object({ name: z.string() }) }),
});

const named = z.object({ name: z.string() });
const permissionsShape = z.object({ permissions: z.record(z.string(), z.object({ havePermission: z.boolean() })) });
const issueTypesShape = z.array(named.extend({ statuses: z.array(named) }));
const linkTypesShape = z.object({ issueLinkTypes: z.array(named) });
const has = (list: { name: string }[], name: string) => list.some((each) => isSameName(each.name, name));

export class Jira implements Tracker {
  readonly name = 'Jira';
  private readonly api: JiraApi;

  constructor(
    private readonly site: JiraSite,
    private readonly login: string | undefined,
    signal?: AbortSignal,
    /** When the team labelled the ticket. What others have written since then is left out. */
    private readonly labelled?: { at: string; team: string[] },
  ) {
    this.api = new JiraApi(site, login, signal);
  }

  async read(given: string): Promise<Ticket> {
    await this.api.logIn();
    const { key, fields } = await this.api.get(`/issue/${given}?fields=summary,description,issuetype`, ticketShape);
    const { labelled } = this;
    const written = await this.api.comments(key);
    const comments = written
      .filter(
        ({ author, created, updated = created }) =>
          !labelled || isListed(author, labelled.team) || !isSince(updated, labelled.at),
      )
      .map(({ author, created, body }) => ({
        author: author?.displayName ?? 'Someone',
        at: created,
        text: textOf(body),
      }));
    return {
      key,
      url: await this.api.urlOf(key),
      title: fields.summary,
      body: textOf(fields.description),
      kind:
        (['epic', 'bug'] as const).find((type) => isSameName(this.site.types[type], fields.issuetype.name)) ?? 'other',
      comments,
      omitted: written.length - comments.length,
    };
  }

  async check(): Promise<string[]> {
    const { project, types, statuses } = this.site;
    await this.api.logIn();
    const query = `projectKey=${project}&permissions=${RIGHTS}`;
    const { permissions } = await this.api.get(`/mypermissions?${query}`, permissionsShape);
    const lacking = RIGHTS.filter((right) => permissions[right]?.havePermission === false);
    if (lacking.length > 0)
      throw new TrackerError(
        `The Jira account lacks ${lacking.join(', ')} in ${project}. Ask its administrator for them.`,
      );

    const known = await this.api.get(`/project/${project}/statuses`, issueTypesShape);
    for (const [type, name] of Object.entries(types))
      if (type !== 'bug' && !has(known, name))
        throw new TrackerError(
          `${project} has no issue type "${name}". Set jira.types.${type} to one of: ${known.map((each) => each.name).join(', ')}.`,
        );
    const theirs = known.flatMap((type) => type.statuses);
    const missing = JIRA_STAGES.filter((stage) => !has(theirs, statuses[stage])).map((stage) => `"${statuses[stage]}"`);
    const notice = `${project} has no status ${missing.join(' or ')}, so issues stay in the nearest one. To use other statuses, set jira.statuses.`;
    return [...(missing.length > 0 ? [notice] : []), ...(await this.checkLinks())];
  }

  private async checkLinks(): Promise<string[]> {
    try {
      const { issueLinkTypes: known } = await this.api.get('/issueLinkType', linkTypesShape);
      const names = known.map(({ name }) => name).join(', ');
      return Object.entries(this.site.links)
        .filter(([, name]) => !has(known, name))
        .map(
          ([kind, name]) =>
            `Jira has no link type "${name}", so those links are left out. Set jira.links.${kind} to one of: ${names}.`,
        );
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return [`Issues may not get their links. ${error.message}`];
    }
  }

  async sync(sync: SyncContext): Promise<void> {
    if (!this.login) throw new TrackerError('The worker has no login for Jira. Set JIRA_EMAIL and JIRA_API_TOKEN.');
    const writer = new JiraWriter(this.api, sync);
    await syncEpic(writer);
    await fileFindings(writer);
    writer.finish();
  }
}
