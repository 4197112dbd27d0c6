import { render } from 'preact';
import './api.js';
import './base.css';

render(<h1>Nightyard</h1>, document.getElementById('app') ?? document.body);
