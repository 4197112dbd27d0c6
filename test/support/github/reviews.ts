import { answer } from '../service.js';

/** The routes for what happens on an open pull request: checks, commit statuses, job logs and review threads. */
export function reviewRoutes(github, repo) {
  const on = (list, ref) => {
    const commit = github.tip(decodeURIComponent(ref)) || ref;
    // GitHub lists only the latest run of each name.
    const latest = new Map(list.filter(({ sha }) => sha === commit).map((each) => [each.name ?? each.context, each]));
    return [...latest.values()].map(({ sha: _, log: __, ...shown }) => shown);
  };
  const counted = (request, name, all) => {
    const reply = github.page(request, all);
    return { ...reply, body: { total_count: all.length, [name]: reply.body } };
  };
  return {
    [`GET ${repo}/commits/([^/]+)/check-runs`]: (request, ref) =>
      counted(request, 'check_runs', on(github.checks, ref)),
    [`GET ${repo}/commits/([^/]+)/status`]: (request, ref) => counted(request, 'statuses', on(github.statuses, ref)),
    // As on GitHub, the log is on another origin, which must not get the token.
    [`GET ${repo}/actions/jobs/(\\d+)/logs`]: (_, id) =>
      github.checks[id - 1].log === undefined
        ? answer(404, { message: 'Not Found' })
        : answer(302, undefined, { location: `${github.storage.url}/${id}` }),
    [`POST ${repo}/(pulls/\\d+/comments)/(\\d+)/replies`]: ({ body }, list, id) => {
      const { path, in_reply_to_id } = github.comments[id - 1];
      if (in_reply_to_id) return answer(404, { message: 'Replies to replies are not supported' });
      // GitHub wraps each reply in a review that has no text.
      const review = github.say(list.replace('comments', 'reviews'), github.login, '', { state: 'COMMENTED' });
      const more = { path, in_reply_to_id: Number(id), pull_request_review_id: review.id };
      return answer(201, github.say(list, github.login, body.body, more));
    },
  };
}

/** The routes of the server that holds the logs of jobs. */
export const storageRoutes = (github) => ({
  'GET /(\\d+)': ({ headers }, id) =>
    headers.authorization
      ? answer(400)
      : answer(200, Buffer.from(github.checks[id - 1].log), { 'content-type': 'text/plain' }),
});
