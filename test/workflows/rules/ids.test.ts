import { expect, test } from 'vitest';
import { agentIds, stepIds, workspaceNames } from '../../../workflows/schemas/ids.js';

/** Calls each format with placeholders for its arguments. */
const examplesOf = (formats) =>
  Object.fromEntries(Object.entries(formats).map(([name, format]) => [name, format('<1>', '<2>', '<3>45678cut')]));

// Running builds have these ids stored. Add a line for a new format, but never change one.
test('step ids, agent ids and workspace names keep their formats', () => {
  expect([stepIds, agentIds, workspaceNames].map(examplesOf)).toMatchInlineSnapshot(`
    [
      {
        "attempt": "<1>/<2>-<3>45678cut",
        "baseChecks": "base/checks",
        "baseWorkspace": "base/workspace",
        "beforeEdit": "<1>/before",
        "compaction": "<1>/summary-<2>",
        "designDocuments": "documents",
        "designEdits": "edits",
        "designWorkspace": "workspace",
        "land": "<1>/land-<2>-<3>45678",
        "measureTip": "measure-<1>",
        "merge": "merge-<1>",
        "modelCall": "<1>/<2>",
        "openWorkspace": "<1>/workspace",
        "planDocs": "papers-<1>",
        "prompt": "<1>/prompt-<2>",
        "proofSearch": "<1>/search",
        "proposedChecks": "base/proposed-checks",
        "qualityRound": "round-<1>",
        "rebase": "<1>/rebase-<3>45678-<2>",
        "revision": "revision-<1>",
        "taskWorkspace": "<1>/workspace-<2>",
        "tipChecks": "<1>/checks",
        "tipChecksAgain": "<1>/checks-again",
        "toolCall": "<1>/<2>/tool/<3>45678cut",
        "webhook": "webhook/<1>",
      },
      {
        "ofBuild": "<1>-<2>",
        "ofTask": "<1>/<2>-<3>45678cut",
        "run": "<1>.<2>",
      },
      {
        "baseChecks": "base",
        "baseFor": "<1>-base",
        "baseReading": "survey",
        "baseSetUp": "base-set-up",
        "browserCheck": "<1>-tour",
        "copyFor": "<1>-<2>-<3>45678cut",
        "design": "design-<1>",
        "designDocuments": "documents",
        "landing": "landing",
        "launch": "launch-<1>-<2>",
        "measure": "measure",
        "merge": "merge",
        "plan": "plan-<1>",
        "proofFor": "<1>-proof",
        "setup": "setup",
        "task": "task-<1>.<2>",
        "verify": "verify-<1>",
      },
    ]
  `);
});
