import '@fontsource-variable/bricolage-grotesque/index.css';
import '@fontsource-variable/instrument-sans/index.css';
import '@fontsource-variable/jetbrains-mono/index.css';
import './base.css';
import './styles/parts.css';
import './styles/frame.css';
import './styles/board.css';
import './styles/cards.css';
import './styles/morning.css';
import './styles/build.css';
import './styles/timeline.css';
import './styles/overview.css';
import './styles/records.css';
import './styles/proof.css';
import { render } from 'preact';
import { Board } from './board.js';
import { Build } from './build.js';
import { parseRoute, useHash } from './route.js';

function App() {
  const { build, tab, item } = parseRoute(useHash());
  return build ? <Build key={build} id={build} tab={tab} item={item} /> : <Board />;
}

render(<App />, document.getElementById('app') ?? document.body);
