const STATUS_START = 'HTTP/1.1 '.length;
const STATUS_END = STATUS_START + 2;
const [LF, CR, ZERO, TWO] = [0x0a, 0x0d, 0x30, 0x32];

/**
 * undici drops the connection on a 100 Continue that it did not ask for, though RFC 9110 has clients
 * accept one, and it skips every other interim answer. So this turns each 100 into a 102 before undici
 * parses it. It reads no further than the final answer's status, however the bytes are split.
 */
export class ContinueFilter {
  #watching = false;
  #offset = 0;
  #status = 0;
  #lineIsEmpty = false;

  expectAnswer(): void {
    this.#watching = true;
    this.#offset = this.#status = 0;
  }

  rewrite(chunk: Buffer): void {
    for (let index = 0; this.#watching && index < chunk.length; index++) {
      const byte = chunk.readUInt8(index);
      const offset = this.#offset++;
      if (offset >= STATUS_START && offset <= STATUS_END) this.#status = this.#status * 10 + byte - ZERO;
      if (offset === STATUS_END) {
        if (this.#status === 100) chunk[index] = TWO;
        this.#watching = this.#status < 200;
      }
      if (byte === LF && this.#lineIsEmpty) this.expectAnswer();
      if (byte !== CR) this.#lineIsEmpty = byte === LF;
    }
  }
}
