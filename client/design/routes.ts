import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { disagreements, ignoreDisagreements } from '../../core/design/disagreements.js';
import {
  discardStaged,
  forgetOwed,
  owe,
  owedEdits,
  stage,
  stagedEdits,
  unstage,
  withdrawRequest,
} from '../../core/design/edits.js';
import { acceptRevision, proposedRevision, rejectRevision, undoRevision } from '../../core/design/revisions.js';
import { DesignStore } from '../../core/design/store.js';
import { inTurn } from '../../core/system/in-turn.js';
import {
  FACES,
  FIELDS,
  KEEPABLE,
  kindOf,
  MAX_FIELD_LENGTH,
  QUESTIONS,
  toColour,
} from '../../workflows/schemas/design.js';
import { cancelBuild } from '../control.js';
import { checked, readBody } from '../dashboard/body.js';
import { InputError } from '../errors.js';
import type { Nightyard } from '../nightyard.js';
import { applyBatch, assertUnlocked, latestBatch } from './batches.js';
import { MAX_BUNDLE_BYTES, oversize, parseBundle } from './bundle.js';
import { adopt, removeMedium } from './changes.js';
import { rethrowAsInputError } from './context.js';
import { dropDraft, saveDraft } from './draft.js';
import { proposals, submitInterview } from './interview.js';
import { findProject, type Project } from './projects.js';
import { exportsOf, importBundle } from './transfer.js';
import { addUpload, MAX_UPLOAD_BYTES, readMedia, tooLarge } from './uploads.js';
import { readView } from './view.js';

const text = z.string().max(MAX_FIELD_LENGTH);
const draft = z.object({
  answers: z.partialRecord(z.enum(Object.keys(QUESTIONS)), text).optional(),
  round: z.int().min(0).optional(),
  fonts: z.partialRecord(z.enum(FACES), text).optional(),
  keep: z.array(z.enum(KEEPABLE)).optional(),
  choice: text.optional(),
});
const edit = z
  .object({ field: z.enum(Object.keys(FIELDS)), value: text })
  .refine(({ field, value }) => kindOf(field) !== 'colour' || toColour(value), 'Give a colour as #rrggbb or #rgb')
  .refine(({ field, value }) => kindOf(field) !== 'font' || value.trim(), "Give the font's family");
const named = z.object({ field: z.string() });
const revision = z.object({ batch: z.string() });
const upload = z.object({ kind: z.enum(['asset', 'font']), name: z.string() });

type Action = (c: Context, store: DesignStore, project: Project) => Promise<unknown>;

/** Mounted at `/api/design`, behind the dashboard's token. */
export function designRoutes(yard: Nightyard): Hono {
  const projectOf = (c: Context) => findProject(yard.installation.home, c.req.param('project') ?? '');
  const storeOf = (c: Context) => new DesignStore(projectOf(c).folder);
  const session = yard.session;

  /** A project's changes take turns, so that none slips in between a batch's check of the lock and its start. */
  async function change(c: Context, act: Action, whileLocked: boolean) {
    const project = projectOf(c);
    const turn = inTurn(`design ${project.key}`, async () => {
      if (!whileLocked) await assertUnlocked(await session(), project);
      await act(c, new DesignStore(project.folder), project);
    });
    await turn.catch(rethrowAsInputError);
    return c.json(await readView(await session(), project));
  }

  const routes = new Hono();
  const uploadLimit = bodyLimit({ maxSize: MAX_UPLOAD_BYTES, onError: () => Promise.reject(tooLarge()) });
  const bundleLimit = bodyLimit({ maxSize: MAX_BUNDLE_BYTES, onError: () => Promise.reject(oversize('The bundle')) });
  routes.get('/:project', async (c) => c.json(await readView(await session(), projectOf(c))));
  routes.get('/:project/directions', (c) => c.json(proposals(storeOf(c))));
  routes.get('/:project/export', (c) => {
    const { format } = checked(z.object({ format: z.enum(['json', 'md']).default('json') }), c.req.query());
    const { bundle, markdown } = exportsOf(storeOf(c));
    const download = { 'Content-Disposition': `attachment; filename="design-context.${format}"` };
    return c.body(format === 'md' ? markdown : bundle, 200, {
      'Content-Type': 'application/octet-stream',
      ...download,
    });
  });
  routes.get('/:project/file', (c) => {
    const found = readMedia(storeOf(c), c.req.query('path') ?? '');
    if (!found) return c.json({ error: 'The store has no such image or font.' }, 404);
    // An SVG may hold a script. It never runs in an `img`, and these keep the file from being opened as a page.
    const noScripts = { 'Content-Security-Policy': "sandbox; script-src 'none'", 'Content-Disposition': 'attachment' };
    return c.body(new Uint8Array(found.content), 200, { 'Content-Type': found.mime, ...noScripts });
  });

  const actions: Record<string, Action> = {
    draft: async (c, store) => saveDraft(store, await readBody(c, draft)),
    'discard-draft': async (_, store) => dropDraft(store),
    async upload(c, store) {
      const { kind, name } = checked(upload, c.req.query());
      addUpload(store, kind, name, Buffer.from(await c.req.arrayBuffer()));
    },
    'drop-upload': async (c, store) => removeMedium(store, (await readBody(c, z.object({ path: z.string() }))).path),
    async submit(c, store, project) {
      if (Object.keys(stagedEdits(store)).length > 0)
        throw new InputError('The document has staged edits. Apply or discard them first; these answers are saved.');
      submitInterview(store, (await readBody(c, z.object({ direction: z.string().nullable() }))).direction);
      rejectRevision(store);
      if (Object.keys(owedEdits(store)).length > 0) await applyBatch(await session(), project);
    },
    async stage(c, store) {
      const { field, value } = await readBody(c, edit);
      if (field === 'cue.logo' && value && readMedia(store, value)?.kind !== 'asset')
        throw new InputError(`The store has no image ${value}. Upload it first.`);
      stage(store, field, (kindOf(field) === 'colour' && toColour(value)) || value);
    },
    unstage: async (c, store) => unstage(store, (await readBody(c, named)).field),
    discard: async (_, store) => discardStaged(store),
    async dismiss(_, store) {
      rejectRevision(store);
      forgetOwed(store);
    },
    async withdraw(c, store) {
      const { field } = await readBody(c, named);
      if (proposedRevision(store)?.edits[field]) rejectRevision(store);
      withdrawRequest(store, field);
    },
    accept: async (c, store) => acceptRevision(store, (await readBody(c, revision)).batch),
    reject: async (_, store) => rejectRevision(store),
    undo: async (c, store) => undoRevision(store, (await readBody(c, revision)).batch),
    adopt: async (c, store) => adopt(store, (await readBody(c, named)).field),
    ignore: async (_, store) => ignoreDisagreements(store),
    async reconcile(_, store, project) {
      if (Object.keys(stagedEdits(store)).length > 0)
        throw new InputError('There are staged edits. Apply or discard them first.');
      owe(store, disagreements(store));
      await applyBatch(await session(), project);
    },
    import: async (c, store) =>
      importBundle(store, parseBundle(await c.req.text(), c.req.query('name') ?? 'The bundle')),
    apply: async (_, __, project) => applyBatch(await session(), project),
    async cancel(_, __, project) {
      const batch = await latestBatch(await session(), project);
      if (batch) await cancelBuild(await session(), batch.id);
    },
  };
  for (const [name, act] of Object.entries(actions))
    routes.post(`/:project/${name}`, name === 'import' ? bundleLimit : uploadLimit, (c) =>
      change(c, act, name === 'cancel'),
    );
  return routes;
}
