import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { NewDocument } from '../../core/builds/create.js';
import { masker, maskStrings, type Secrets } from '../../core/config/secrets.js';
import type { Repository } from '../../core/config/settings.js';
import { Checkout } from '../../core/git/checkout.js';
import type { Clone } from '../../core/git/clone.js';
import { pushBranch, remoteBranches, withLogin } from '../../core/git/remote.js';
import type { PullTarget, Ticket, Tracking } from '../../core/ledger/tracking.js';
import { freeName, keyedBranch } from '../../core/reports/tracker-text.js';
import { BlockedError } from '../../core/system/errors.js';
import { hash } from '../../core/system/hash.js';
import { readMark } from '../../core/trackers/github/api.js';
import { reportIn } from '../../core/trackers/github/bodies.js';
import { GitHub } from '../../core/trackers/github/github.js';
import { baseUrlOf } from '../../core/trackers/github/push.js';
import { isRefusal, TrackerError } from '../../core/trackers/http.js';
import { Jira } from '../../core/trackers/jira/jira.js';
import type { Tracker } from '../../core/trackers/tracker.js';
import type { Environment } from '../../worker/installation.js';
import { count, firstLine } from '../../workflows/schemas/vocabulary.js';
import { InputError } from '../errors.js';
import type { Layer } from '../settings/layers.js';
import type { OpenRepositoryOptions, RepositoryLocation } from '../start/repository.js';
import { findUpstream } from './fork.js';
import { findOrigin, readIssueName } from './names.js';
import { assertPullKept, heldOnGitHub } from './rewritten.js';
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

const TOKENS: Record<string, string> = { GitHub: 'GITHUB_TOKEN', Jira: 'JIRA_EMAIL and JIRA_API_TOKEN' };
const COMMENTS = 'What people have written on the issue and its pull request, oldest first. It adds to the goal.';

function tryAgainLater(error: unknown): never {
  throw error instanceof TrackerError ? new BlockedError(`${error.message} Try again later.`, { cause: error }) : error;
}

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

  /** Waits out a short outage, and throws the `TrackerError` of a longer one. A refusal is bad input. */
  private async withRetries<T>({ name }: Tracker, request: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + this.options.waitMs;
    for (let pause = 250; ; pause *= 2) {
      try {
        return await request();
      } catch (error) {
        if (!(error instanceof TrackerError)) throw error;
        const fix = isRefusal(error, 401, 403, 404) ? ` Check the name, and that ${TOKENS[name]} can reach it.` : '';
        if (isRefusal(error)) throw new InputError(error.message + fix);
        const waitMs = Math.max(pause, error.facts.pauseMs ?? 0);
        if (Date.now() + waitMs > deadline || (pause > 1000 && error.facts.pauseMs === undefined)) throw error;
        await sleep(waitMs);
      }
    }
  }

  private async read(tracker: Tracker, key: string): Promise<void> {
    const ticket = await this.withRetries(tracker, () => tracker.read(key)).catch(tryAgainLater);
    // The history is read after the text, so it has every edit that the text has.
    await this.withRetries(tracker, async () => this.options.labelled?.confirm()).catch(tryAgainLater);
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
    const { env, earlier, wantsPull, onProgress } = this.options;
    if (!wantsPull) return undefined;
    const { site, token = '' } = this.github;
    const issue = this.source?.key.includes('#') ? this.source.key : undefined;
    const origin = await findOrigin(place, gitEnv, site, issue?.replace(/#.*/, '') ?? env.GITHUB_REPOSITORY);
    const signs = { repos: [issue?.replace(/#.*/, ''), earlier?.github?.repo], byRemote: !!this.options.follow };
    const upstream = await this.withRetries(new GitHub(site, token), () =>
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
    this.found = await this.withRetries(github, () => github.findPull(repos, this.work, this.ticket?.author)).catch(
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
    const { goal, secrets } = build;
    const { onProgress, waitMs } = this.options;
    const title = firstLine(this.ticket?.title ?? (this.found ? this.options.earlier?.title : undefined) ?? goal, 200);
    const { pull, source } = this;
    const jira = this.jira && { ...this.jira, ticket: source?.key.includes('#') ? undefined : source };
    if (pull) await this.prepareBranch(build, pull, jira?.ticket && keyedBranch(jira.ticket, title));
    if (pull) await this.check(new GitHub(pull, this.logins[pull.api]));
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
    if (pull?.continues && !this.options.earlier) {
      const id = readMark(this.found?.pull.body ?? '')?.build ?? '';
      const body = { id, goal: 'The same. What it landed is in the files.', report: mask(pull.continues.report) };
      documents.push({ kind: 'earlier-build', key: 'earlier-build', body });
    }
    return documents;
  }

  /** An outage should not stop a build from starting, so the check is then skipped. */
  private async check(tracker: Tracker): Promise<void> {
    try {
      for (const notice of await this.withRetries(tracker, () => tracker.check())) this.options.onProgress(notice);
    } catch (error) {
      if (!(error instanceof TrackerError)) throw error;
      this.options.onProgress(`${error.message} The build continues without checking its permissions there.`);
    }
  }

  private async prepareBranch({ repository, clone }: NewBuildParts, pull: PullTarget, keyed: string | undefined) {
    const { onProgress, earlier } = this.options;
    const { base: commit, target, location, remote } = repository;
    const open = this.found?.pull;
    if (open && (!earlier || (await clone.contains(commit, open.head.sha))))
      pull.continues = {
        number: open.number,
        branch: open.head.ref,
        report: reportIn(open.body),
        head: earlier ? open.head.sha : commit,
      };
    if (open && this.options.pushed && this.work === earlier?.work)
      await assertPullKept(clone, pull, open, this.options.pushed);
    pull.base = target;
    const name = keyed ?? repository.branch;
    repository.branch = pull.continues?.branch ?? name;

    const theirs = await remoteBranches(clone, pull.pushUrl, [`${name}*`, ...(target ? [target] : [])]);
    const bases = pull.fork && target ? await remoteBranches(clone, baseUrlOf(pull), [target]) : theirs;
    const there = target && !('reason' in bases) ? bases.get(target) : undefined;
    if (there) pull.held = [...(earlier?.github?.held ?? []), ...(await heldOnGitHub(clone, pull, commit, there))];
    if (!('reason' in theirs) && !pull.continues) {
      if (target && !there && !('reason' in bases))
        throw new InputError(
          `${pull.repo} has no branch ${target} for the pull request to go into. Push it, or name another with --base.`,
        );
      if (there && !earlier && !pull.held?.includes(commit))
        onProgress(`Your ${target} has commits that ${pull.repo} lacks. They will be part of the pull request.`);
      const isLocal = async (branch: string) =>
        !remote && (await new Checkout(location, this.gitEnv).resolveCommit(`refs/heads/${branch}`)) !== null;
      repository.branch = await freeName(name, async (branch) => theirs.has(branch) || (await isLocal(branch)));
    }
    const failure =
      'reason' in theirs
        ? theirs
        : await pushBranch(clone, { url: pull.pushUrl, commit, branch: repository.branch, dryRun: true });
    if (failure?.isOutage)
      onProgress(`${pull.repo} cannot be reached by git. The build continues without checking that it may push.`);
    else if (failure)
      throw new InputError(
        `Git may not push to ${pull.fork ?? pull.repo}: ${failure.reason}\nGive GITHUB_TOKEN write access to its contents.`,
      );
  }
}
