import { StringDecoder } from 'node:string_decoder';

const KEPT_BYTES = 256 * 1024;
const BATCH_MS = 200;

/** The start and the end of a stream of any length, in bounded memory. */
export class Capture {
  private head: Buffer[] = [];
  private tail: Buffer[] = [];
  private headBytes = 0;
  private tailBytes = 0;
  private dropped = 0;

  add(chunk: Buffer): void {
    if (this.headBytes < KEPT_BYTES) {
      this.head.push(chunk);
      this.headBytes += chunk.length;
      return;
    }
    this.tail.push(chunk);
    this.tailBytes += chunk.length;
    for (let oldest = this.tail[0]; oldest && this.tailBytes - oldest.length >= KEPT_BYTES; oldest = this.tail[0]) {
      this.tail.shift();
      this.tailBytes -= oldest.length;
      this.dropped += oldest.length;
    }
  }

  toBuffer(): Buffer {
    const [head, tail] = [Buffer.concat(this.head), Buffer.concat(this.tail)];
    if (this.dropped === 0) return Buffer.concat([head, tail]);
    // The gap lies between lines if it can, since a part of a secret would not be masked.
    const [end, start] = [head.lastIndexOf('\n'), tail.indexOf('\n') + 1];
    const [before, after] = [end < 0 ? head : head.subarray(0, end), start < tail.length ? tail.subarray(start) : tail];
    const dropped = this.dropped + head.length - before.length + tail.length - after.length;
    return Buffer.concat([before, Buffer.from(`\n[${dropped} bytes were not kept]\n`), after]);
  }
}

/** Passes a stream on as text, a few times a second and in bounded amounts, however fast it is written. */
export class Batches {
  private readonly decoder = new StringDecoder();
  private batch: { bytes: Capture; timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly onText: (text: string) => void,
    private readonly delayMs = BATCH_MS,
  ) {}

  add(chunk: Buffer): void {
    this.batch ??= { bytes: new Capture(), timer: setTimeout(() => this.flush(), this.delayMs) };
    this.batch.bytes.add(chunk);
  }

  flush(): void {
    const { batch } = this;
    if (!batch) return;
    this.batch = undefined;
    clearTimeout(batch.timer);
    this.onText(this.decoder.write(batch.bytes.toBuffer()));
  }
}

/** A progress bar redraws its line after a carriage return, and only the last drawing is of use. */
export const asShown = (line: string): string => line.trimEnd().split('\r').at(-1) ?? '';
