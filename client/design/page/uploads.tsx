import { useState } from 'preact/hooks';
import { fileUrl, type ProjectState } from './project.js';

const KINDS = [
  { kind: 'asset', label: 'Upload a logo', hint: 'PNG, JPEG, WebP or SVG', accept: '.png,.jpg,.jpeg,.webp,.svg' },
  { kind: 'font', label: 'Upload a font', hint: 'WOFF2, WOFF, OTF or TTF', accept: '.woff2,.woff,.otf,.ttf' },
];

export function Uploads({ project: { view, act } }: { project: ProjectState }) {
  const [sending, setSending] = useState('');

  async function send(kind: string, input: HTMLInputElement) {
    setSending(kind);
    for (const file of [...(input.files ?? [])])
      if (!(await act(`upload?${new URLSearchParams({ kind, name: file.name })}`, file))) break;
    input.value = '';
    setSending('');
  }

  return (
    <div class="pair">
      {KINDS.map(({ kind, label, hint, accept }) => (
        <div class="field" key={kind}>
          <label for={kind}>{label}</label>
          <p class="hint" id={`${kind}-hint`}>
            {hint}, up to 4 MB.
          </p>
          <input
            id={kind}
            type="file"
            multiple
            disabled={view.locked}
            accept={accept}
            aria-describedby={`${kind}-hint`}
            onChange={({ currentTarget }) => send(kind, currentTarget)}
          />
          {sending === kind && <progress aria-label="Uploading" />}
          {view.media
            .filter((each) => each.kind === kind)
            .map(({ path, waiting, bytes }) => (
              <p class="medium" key={path}>
                {kind === 'asset' && <img src={`${fileUrl(path)}&bytes=${bytes}`} alt="" />}
                <code>{path}</code>
                <button
                  type="button"
                  disabled={view.locked}
                  aria-label={`Remove ${path}`}
                  onClick={() => (waiting || confirm(`Delete ${path} from the store?`)) && act('drop-upload', { path })}
                >
                  Remove
                </button>
              </p>
            ))}
        </div>
      ))}
    </div>
  );
}
