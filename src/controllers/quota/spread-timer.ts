const QUIET_MS = 1000;
const LONGEST_WAIT_MS = 10_000;

/**
 * Says when to spread the slack of a Paas: once its quotas have been quiet for a moment, or have been busy for long.
 * To spread during a burst would take slack from the namespaces that are using it.
 */
export class SpreadTimer {
  /** The Paas objects that changed within the last QUIET_MS, or would have been spread if they had not. */
  private readonly busy = new Map<string, { timer: NodeJS.Timeout; waitingSince?: number }>();

  /** `onQuiet` is called for a Paas that had to wait. */
  constructor(private readonly onQuiet: (paas: string) => void) {}

  noteChange(paas: string): void {
    if (this.busy.get(paas)?.timer.refresh()) return;
    const timer = setTimeout(() => {
      const hasWaited = this.busy.get(paas)?.waitingSince !== undefined;
      this.busy.delete(paas);
      if (hasWaited) this.onQuiet(paas);
    }, QUIET_MS);
    this.busy.set(paas, { timer: timer.unref() });
  }

  /** Ask only if there is something to write. */
  isDue(paas: string): boolean {
    const state = this.busy.get(paas);
    if (!state) return true;
    state.waitingSince ??= performance.now();
    if (performance.now() - state.waitingSince < LONGEST_WAIT_MS) return false;
    state.waitingSince = performance.now();
    return true;
  }
}
