import { randomUUID } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';
import type { NewDocument } from '../../core/builds/create.js';
import { masker, maskStrings, type Secrets } from '../../core/config/secrets.js';
import type { Repository } from '../../core/config/settings.js';
import type { Clone } from '../../core/git/clone.js';
import { withLogin } from '../../core/git/remote.js';
import type { PullTarget, Ticket, Tracking } from '../../core/ledger/tracking.js';
import { keyedBranch } from '../../core/reports/tracker-text.js';
import { hash } from '../../core/system/hash.js';
import { readMark } from '../../core/trackers/github/api.js';
import { GitHub } from '../../core/trackers/github/github.js';
import { TrackerError } from '../../core/trackers/http.js';
import { Jira } from '../../core/trackers/jira/jira.js';
import type { Tracker } from '../../core/trackers/tracker.js';
import type { Environment } from '../../worker/installation.js';
import { count, firstLine } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import type { Layer } from '../settings/layers.js';
import type { OpenRepositoryOptions, RepositoryLocation } from '../start/repository.js';
import { prepareBranch } from './branch.js';
import { findUpstream } from './fork.js';
import { findOrigin, readIssueName } from './names.js';
import { tryAgainLater, withRetries } from './retries.js';
import { githubSettings, jiraSettings } from './settings.js';

/** The issue is built because someone on the team labelled it. */
export interface Labelled {
  at: string;
  /** Who is on the team, in Jira. */
  team: string[];
  /** Throws unless the label still vouches for the issue's text. */
  confirm(): Promise<void>;
}

interface TrackerOptions {
  env: Environment;
  home: Layer;
  onProgress(line: string): void;
  issue: string | undefined;
  labelled?: Labelled | undefined;
  /** The tracking record of the build that `--from` names. */
  earlier: Tracking | undefined;
  /** The build only begins at that one's tip, and has an issue and a pull request of its own. */
  isNewWork?: boolean | undefined;
  /** The commit that this earlier build last pushed to its pull request. */
  pushed: string | undefined;
  wantsPull: boolean;
  wantsJira: boolean;
  follow?: Pick<PullTarget, 'follow' | 'followWaitMs'> | undefined;
  waitMs: number;
}

interface NewBuildParts {
  goal: string;
  /** `admit` may rename its branch. */
  repository: Repository;
  clone: Clone;
  /** `admit` adds the trackers' tokens to these. */
  secrets: Secrets;
}

const COMMENTS = 'What people have written on the issue and its pull request, oldest first. It adds to the goal.';

/** The trackers' steps in starting a build, in the order in which they run. None of them writes to a tracker. */
export class Trackers {
  private ticket: Ticket | undefined;
  private source: Tracking['ticket'];
  private jira: Tracking['jira'];
  private pull: PullTarget | undefined;
  private found: Awaited<ReturnType<GitHub['findPull']>> = null;
  private work: string;
  private gitEnv: Record<string, string> = {};
  private readonly logins: Record<string, string> = {};

  private constructor(private readonly options: TrackerOptions) {
    const continued = options.isNewWork ? undefined : options.earlier;
    this.source = continued?.ticket;
    this.work = continued?.work ?? hash(randomUUID());
  }

  /** Reads the settings and the issue. */
  static async open(options: TrackerOptions): Promise<Trackers> {
    const trackers = new Trackers(options);
    const { env, home, issue, earlier, wantsPull, wantsJira } = options;
    if (wantsPull && !trackers.github.token)
      throw new InputError('--deliver pr needs a token. Set GITHUB_TOKEN, as in: export GITHUB_TOKEN=$(gh auth token)');
    const sites = { github: () => trackers.github.site, jira: () => jiraSettings(env, home)?.site.api };
    const named = issue === undefined ? undefined : readIssueName(issue, sites);
    const ticketProject = named?.tracker === 'jira' ? named.key.replace(/-\d+$/, '') : earlier?.jira?.project;
    const jira = wantsJira || ticketProject ? trackers.useJira(ticketProject) : undefined;
    if (named) {
      const isTicket = jira && named.tracker === 'jira';
      await trackers.read(isTicket ? jira : trackers.openGitHub(), named.key);
    }
    return trackers;
  }

  private get github() {
    return githubSettings(this.options.env, this.options.home);
  }

  private openGitHub(): GitHub {
    return new GitHub(this.github.site, this.github.token, undefined, this.options.labelled?.at);
  }

  /** The address of the issue that the goal came from, if the build is to open a pull request for it. */
  get issueToDeliver(): string | undefined {
    return this.options.wantsPull ? this.ticket?.url : undefined;
  }

  private useJira(ticketProject: string | undefined): Jira {
    const { site, login, project: configured } = jiraSettings(this.options.env, this.options.home) ?? {};
    const project = ticketProject ?? configured;
    if (!site || !login || !project)
      throw new InputError(
        'Jira is only half set up. Set JIRA_BASE_URL, JIRA_EMAIL and JIRA_API_TOKEN, or name no Jira project.',
      );
    this.jira = { ...site, project };
    this.logins[site.api] = login;
    return new Jira(this.jira, login, undefined, this.options.labelled);
  }

  private async read(tracker: Tracker, key: string): Promise<void> {
    const { waitMs, labelled } = this.options;
    const ticket = await withRetries(tracker, waitMs, () => tracker.read(key)).catch(tryAgainLater);
    // The history is read after the text, so it has every edit that the text has.
    await withRetries(tracker, waitMs, async () => labelled?.confirm()).catch(tryAgainLater);
    const title = stripVTControlCharacters(ticket.title);
    this.ticket = { ...ticket, title };
    this.source = { key: ticket.key, url: ticket.url, kind: ticket.kind };
    this.work = hash(ticket.key.toLowerCase());
    this.options.onProgress(`The goal is ${ticket.key}: ${firstLine(title)}`);
  }

  /** Returns the issue's text, followed by the user's own goal. */
  goalWith(own: string | undefined): string | undefined {
    return this.ticket && [this.ticket.title, this.ticket.body, own].filter(Boolean).join('\n\n');
  }

  /** Lets our git log in to GitHub with the token. */
  logIn(gitEnv: Record<string, string>): Record<string, string> {
    if (!this.options.wantsPull) return gitEnv;
    const { site, token } = this.github;
    return token ? withLogin(gitEnv, site.server, token) : gitEnv;
  }

  /** Finds the pull request's repository. If an earlier build left one open, returns the branch to continue. */
  async findEarlierWork(
    place: RepositoryLocation,
    gitEnv: Record<string, string>,
    base: string | undefined,
    named?: { id: string; goal: string },
  ): Promise<OpenRepositoryOptions['resume']> {
    const { env, earlier, wantsPull, onProgress, waitMs } = this.options;
    if (!wantsPull) return undefined;
    const { site, token = '' } = this.github;
    const issue = this.source?.key.includes('#') ? this.source.key : undefined;
    const origin = await findOrigin(place, gitEnv, site, issue?.replace(/#.*/, '') ?? env.GITHUB_REPOSITORY);
    const signs = { repos: [issue?.replace(/#.*/, ''), earlier?.github?.repo], byRemote: !!this.options.follow };
    const upstream = await withRetries(new GitHub(site, token), waitMs, () =>
      findUpstream(this.github, { place, gitEnv }, origin.repo, signs),
    ).catch(tryAgainLater);
    if (upstream) onProgress(`The branch goes to your fork ${origin.repo}, and the pull request to ${upstream}.`);
    const repos = upstream ? { repo: upstream, fork: origin.repo } : { repo: origin.repo };
    this.pull = { ...site, ...origin, ...repos, issue, base: null, ...this.options.follow };
    [this.logins[site.api], this.gitEnv] = [token, gitEnv];
    if (!this.source && !earlier) {
      if (!named) return undefined;
      this.work = hash(`${origin.repo.toLowerCase()}\n${named.id}\n${named.goal}`);
    }

    const github = this.openGitHub();
    this.found = await withRetries(github, waitMs, () => github.findPull(repos, this.work, this.ticket?.author)).catch(
      (error: unknown) => {
        // Most builds with an id are not reruns, so an outage does not stop them.
        if (!(error instanceof TrackerError) || this.source || earlier) tryAgainLater(error);
        onProgress('GitHub cannot be asked for an earlier pull request of this id, so the build starts from its base.');
        return null;
      },
    );
    const { pull } = this.found ?? {};
    if (!pull || earlier) return undefined;
    if (base !== undefined && base.replace(/^origin\//, '') !== pull.base.ref)
      throw new InputError(
        `${pull.html_url} is open for this work, and the build would continue from it. Leave out --base, or close the pull request.`,
      );
    onProgress(`Continuing from ${pull.html_url}, on the branch ${pull.head.ref}.`);
    return { source: origin.pushUrl, ref: `refs/heads/${pull.head.ref}`, target: pull.base.ref };
  }

  /** Names the branch and checks permissions. Returns the documents to store with the build, secrets masked. */
  async admit(build: NewBuildParts): Promise<NewDocument[]> {
    const { goal, secrets, repository, clone } = build;
    const { onProgress, waitMs, earlier } = this.options;
    const title = firstLine(this.ticket?.title ?? (this.found ? earlier?.title : undefined) ?? goal, 200);
    const { pull, source } = this;
    const jira = this.jira && { ...this.jira, ticket: source?.key.includes('#') ? undefined : source };
    if (pull) {
      await prepareBranch(pull, {
        repository,
        clone,
        onProgress,
        earlier,
        gitEnv: this.gitEnv,
        keyed: jira?.ticket && keyedBranch(jira.ticket, title),
        open: this.found?.pull,
        pushed: this.work === earlier?.work ? this.options.pushed : undefined,
      });
      await this.check(new GitHub(pull, this.logins[pull.api]));
    }
    if (jira) await this.check(new Jira(jira, this.logins[jira.api]));
    secrets.trackers = this.logins;

    const threads = [this.ticket, this.found].filter((each) => each !== undefined && each !== null);
    const omitted = threads.reduce((sum, each) => sum + each.omitted, 0);
    if (omitted > 0)
      onProgress(`${count(omitted, 'comment')} left out: only those of the team and the issue's author count.`);
    const comments = threads
      .flatMap((each) => each.comments)
      .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))
      .map(({ author, text }) => `${author} wrote:\n${text.replace(/^/gm, '> ')}`);
    const tracking: Tracking = { work: this.work, title, ticket: source, github: pull, jira, waitMs };
    const mask = masker(secrets);
    const documents: NewDocument[] = [{ kind: 'tracking', key: 'tracking', body: maskStrings(tracking, mask) }];
    if (comments.length > 0)
      documents.push({ kind: 'comments', key: 'comments', body: mask([COMMENTS, ...comments].join('\n\n')) });
    if (pull?.continues && !earlier) {
      const id = readMark(this.found?.pull.body ?? '')?.build ?? '';
      const body = { id, goal: 'The same. What it landed is in the files.', report: mask(pull.continues.report) };
      documents.push({ kind: 'earlier-build', key: 'earlier-build', body });
    }
    return documents;
  }

  /** An outage should not stop a build from starting, so the check is then skipped. */
  private async check(tracker: Tracker): Promise<void> {
    const { onProgress, waitMs } = this.options;
    try {
      for (const notice of await withRetries(tracker, waitMs, () => tracker.check())) onProgress(notice);
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      onProgress(`${error.message} The build continues without checking its permissions there.`);
    }
  }
}
