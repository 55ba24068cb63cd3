/** Wakes one waiter early. A ring while no one waits is remembered until `reset`. */
export class Alarm {
  private rung = false;
  private wake?: () => void;

  readonly ring = () => {
    this.rung = true;
    this.wake?.();
  };

  reset() {
    this.rung = false;
  }

  wait(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.wake = () => {
        this.wake = undefined;
        clearTimeout(timer);
        // Rings come in runs, such as one for each attempt of a group commit. The waiter sees the whole run.
        setImmediate(resolve);
      };
      if (this.rung) this.wake();
    });
  }
}
