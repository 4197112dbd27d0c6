// What a scripted model can say.

export const call = (name, input) => ({ name, input });
export const bash = (command, timeout) => call('bash', { command, timeout });
export const background = (command, more) => call('bash', { command, background: true, ...more });
export const write = (path, content) => call('write', { path, content });
export const read = (path, more) => call('read', { path, ...more });
export const edit = (path, old, replacement) => call('edit', { path, old, new: replacement });
export const submit = (result) => call('submit', result);

/** Too long to be accepted without a reviewer. */
export const long = (word = 'line') => Array.from({ length: 12 }, (_, index) => `${word} ${index}\n`).join('');

export const completed = (files, more) =>
  submit({ status: 'completed', summary: 'It is done.', files, commitSubject: 'Do the work', ...more });

/** Writes the files and submits them. */
export const change = (files, more) => [
  ...Object.entries(files).map(([path, content]) => write(path, content)),
  completed(Object.keys(files), more),
];

export const understood = (more) =>
  submit({
    outcome: 'The app has a new file.',
    scope: ['src/**'],
    criteria: ['The file is there.'],
    needs: [],
    questions: [],
    size: 'small',
    ...more,
  });

export const pass = (more) => submit({ verdict: 'pass', issues: [], feedback: 'Fine.', confidence: 'high', ...more });
export const fail = (description = 'It is wrong.', more) =>
  pass({ verdict: 'fail', issues: [{ severity: 'major', description }], feedback: 'Fix it.', ...more });

export const met = () => submit({ met: true, evidence: 'I ran it.', findings: [] });
export const unmet = (description, files) =>
  submit({ met: false, evidence: 'I ran it.', findings: [{ description, files }] });

/** A planned task that owns the file src/ID.txt. */
export const task = (id, more) => ({
  id,
  title: `Task ${id}`,
  brief: `Brief of ${id}`,
  files: [`src/${id}.txt`],
  acceptance: [`Criterion of ${id}`],
  ...more,
});

/** An answer with an HTTP error. */
export const refuse = (status, error, headers) => ({ status, error, headers });

/** Gives each reply in turn, and then keeps giving the last. */
export const inTurn =
  (...replies) =>
  (request) => {
    const reply = replies[Math.min(request.n, replies.length) - 1];
    return typeof reply === 'function' ? reply(request) : reply;
  };

/** Holds a reply back until the test opens it. */
export function gate() {
  let open = (_?) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return {
    open,
    after: (reply) => (request) => opened.then(() => (typeof reply === 'function' ? reply(request) : reply)),
  };
}

export const DEFAULT_SCRIPT = {
  intake: understood(),
  setup: submit({ setup: [], checks: [], sources: [], summary: 'I found no way.' }),
  implementer: ({ task: id, n }) => change({ [`src/${id}.txt`]: long(`${id} try ${n}`) }),
  reviewer: pass(),
  panelist: pass(),
  coordinator: ({ n }) => submit({ brief: `Rewritten brief ${n}` }),
  critic: submit({ warnings: [] }),
  learner: submit({ lessons: [] }),
  evaluator: submit({ reason: 'Nothing settles it.' }),
  verifier: met(),
  summarizer: { text: 'Progress: summarised.' },
};
