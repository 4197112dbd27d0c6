import { useState } from 'preact/hooks';
import { exportUrl, type ProjectState } from './project.js';

export function Import({ project: { view, act } }: { project: ProjectState }) {
  const [news, setNews] = useState('');

  async function send(input: HTMLInputElement) {
    const file = input.files?.[0];
    const replaces = view.established;
    setNews('');
    const isWanted =
      file && (!replaces || confirm(`Replace this design context with ${file.name}? Your documents stay.`));
    if (isWanted && (await act(`import?${new URLSearchParams({ name: file.name })}`, file))) {
      setNews(`Imported ${file.name}. The earlier context is saved in .nightyard/design-context/exports/.`);
      location.hash = 'document';
    }
    input.value = '';
  }

  return (
    <div class="field">
      <label for="bundle">Import a bundle</label>
      <p class="hint" aria-live="polite">
        {news || 'The design-context.json that another project exported.'}
      </p>
      <input
        id="bundle"
        type="file"
        accept=".json"
        disabled={view.locked}
        onChange={({ currentTarget }) => send(currentTarget)}
      />
    </div>
  );
}

export function Transfer({ project }: { project: ProjectState }) {
  const { staged, owed, disagreements } = project.view;
  return (
    <section class="sheet">
      <h2>Export and import</h2>
      {Object.keys(staged).length > 0 && <p class="notice">An export leaves out the staged edits.</p>}
      {owed.length + Object.keys(disagreements).length > 0 && (
        <p class="notice">The documents and the store disagree, and an export would too. Reconcile them first.</p>
      )}
      <p class="links">
        <a href={exportUrl('json')} download>
          Export the bundle
        </a>
        <a href={exportUrl('md')} download>
          Export as Markdown
        </a>
      </p>
      <Import project={project} />
    </section>
  );
}
