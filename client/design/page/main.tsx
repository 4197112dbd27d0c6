import { render } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import '../../dashboard/page/base.css';
import './typefaces.css';
import './design.css';
import './fields.css';
import './directions.css';
import './samples.css';
import './revision.css';
import { useHash } from '../../dashboard/page/route.js';
import { isPending } from './batch.js';
import { Directions } from './directions.js';
import { DesignDocument } from './document.js';
import { useProject } from './project.js';
import { Questions } from './questions.js';

function App() {
  const { project, error, dismiss } = useProject();
  const hash = useHash();
  const main = useRef<HTMLElement>(null);
  const view = project?.view;
  const isInterview = view && !view.locked && (!view.established || hash === 'questions' || hash === 'direction');
  const screen = !isInterview ? 'document' : hash === 'direction' ? 'direction' : 'questions';
  const pending = view !== undefined && isPending(view);
  useLayoutEffect(() => {
    document.title = `${pending ? '● ' : ''}${isInterview ? 'Design interview' : 'Design'} · Nightyard`;
  }, [isInterview, pending]);
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [screen]);

  return (
    <>
      <header class="top">
        <a href="/">Nightyard</a>
        <code>{view?.folder}</code>
      </header>
      <main ref={main} tabIndex={-1}>
        <div role="alert">
          {error && (
            <p class="notice bad toast">
              <span>{error}</span>
              {dismiss && (
                <button type="button" onClick={dismiss}>
                  Close
                </button>
              )}
            </p>
          )}
        </div>
        {isInterview && pending && (
          <p class="notice">
            Some changes have not reached the documents. <a href="#document">See them</a>
          </p>
        )}
        {view?.storeProblem && <p class="notice bad">{view.storeProblem}</p>}
        {!project && <h1>Design</h1>}
        {project && screen === 'questions' && <Questions project={project} />}
        {project && screen === 'direction' && <Directions project={project} />}
        {project && screen === 'document' && <DesignDocument project={project} />}
      </main>
    </>
  );
}

render(<App />, document.getElementById('app') ?? document.body);
