import { useEffect, useRef, useState } from 'preact/hooks';
import { RECOVERED, request } from '../api.js';
import { pathOf } from '../route.js';

/** A stored screenshot, fetched once it is near the view. Its address holds no token, so it is safe to copy. */
export function Picture({ build, name, alt }: { build: string; name: string; alt: string }) {
  const [url, setUrl] = useState<string | null>();
  const holder = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    let made = '';
    const watcher = new IntersectionObserver(
      async (entries) => {
        if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
        watcher.disconnect();
        try {
          made = URL.createObjectURL(await (await request(pathOf(build, 'images', name))).blob());
          setUrl(made);
        } catch {
          setUrl(null);
          addEventListener(RECOVERED, watch, { once: true });
        }
      },
      { rootMargin: '1500px' },
    );
    const watch = () => holder.current && watcher.observe(holder.current);
    watch();
    return () => {
      removeEventListener(RECOVERED, watch);
      watcher.disconnect();
      URL.revokeObjectURL(made);
    };
  }, [build, name]);
  return (
    <span class="picture" ref={holder}>
      {url ? (
        <a href={url} target="_blank" rel="noreferrer">
          <img src={url} alt={alt} />
        </a>
      ) : (
        <small>{url === null ? `${alt} (it could not be loaded)` : alt}</small>
      )}
    </span>
  );
}
