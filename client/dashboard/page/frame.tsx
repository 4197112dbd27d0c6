import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Live } from './live.js';
import { WithCode } from './parts.js';

const TRACKS = [
  'M0 56H900',
  'M150 56C210 56 210 42 270 42H900',
  'M330 42C390 42 390 28 450 28H900',
  'M560 28C620 28 620 14 680 14H900',
];

const LAMPS = [
  { x: 120, y: 30, colour: 'green' },
  { x: 300, y: 16, colour: 'amber' },
  { x: 530, y: 8, colour: 'red' },
];

const Yard = () => (
  <svg class="yard" viewBox="0 0 900 64" preserveAspectRatio="xMidYMid slice" aria-hidden="true">
    {TRACKS.map((track) => (
      <g key={track}>
        <path class="sleepers" d={track} />
        <path class="rails" d={track} />
      </g>
    ))}
    {LAMPS.map(({ x, y, colour }) => (
      <g key={x} class={colour}>
        <path class="rails" d={`M${x} ${y}v20`} />
        <circle cx={x} cy={y} r="3" />
      </g>
    ))}
    {[420, 454, 488, 640, 674].map((x) => (
      <rect key={x} x={x} y={x < 600 ? 36 : 50} width="31" height="12" rx="2" />
    ))}
  </svg>
);

const Locked = () => (
  <div class="welcome">
    <h1>This page needs its link</h1>
    <p>
      The link carries a token, and this browser does not have the current one. Run <code>nightyard open</code> in a
      terminal.
    </p>
  </div>
);

/** The masthead, and what every view says while it loads, is refused or has lost the server. */
export function Frame<T>(props: { title: string; live: Live<T>; children(data: T): ComponentChildren }) {
  const { data, error } = props.live;
  const main = useRef<HTMLElement>(null);
  const isLost = error?.isOutage;
  useEffect(() => {
    document.title = props.title;
  }, [props.title]);
  // A change of view removes the link that had the focus.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <>
      <header class="masthead">
        <Yard />
        <div class="measure">
          <a href="#/">Nightyard</a>
        </div>
      </header>
      <div class="lost" role="status">
        {isLost && (
          <p>
            <b>The connection is lost.</b> {data && 'What you see may be out of date. '}Trying again.{' '}
            <WithCode text={error.message} />
          </p>
        )}
      </div>
      <main class="measure" ref={main} tabIndex={-1}>
        {error?.status === 401 ? (
          <Locked />
        ) : data !== undefined ? (
          props.children(data)
        ) : (
          <div class="welcome">
            <h1>{!error ? 'Loading …' : isLost ? 'Waiting for Nightyard' : 'Nothing is here'}</h1>
            {error && !isLost && (
              <p>
                {error.message} <a href="#/">See all builds</a>
              </p>
            )}
          </div>
        )}
      </main>
    </>
  );
}
