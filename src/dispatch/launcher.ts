import type { Attempt } from '../attempt/attempt.js';
import type { Log } from '../log.js';
import type { Settings } from '../settings.js';
import type { Database } from '../store/database.js';
import { linkOwnWorkflows } from '../store/leases.js';
import type { OwnWorkflows } from './own-workflows.js';
import type { SharedWorkflows } from './shared-workflows.js';
import type { WorkflowBudget } from './workflow-budget.js';

/** Larger claims are no cheaper for each delivery, and a new event waits behind them. */
const MAX_LEASES_IN_CLAIM = 1000;
/** In the workflow lane, workflows on their way to their first step. More would only queue for the CPU. */
const MAX_STARTING = 24;

export interface LauncherParts {
  lane: Settings['HOOKWRIGHT_LANE'];
  db: Database;
  own: OwnWorkflows;
  shared: SharedWorkflows;
  budget: WorkflowBudget;
  log: Log;
  onStarted: () => void;
}

/** Gives each claimed attempt a workflow, its own or a shared one. The lane decides which. */
export class Launcher {
  private lastWaves?: Promise<void>;

  constructor(private readonly parts: LauncherParts) {}

  /** How many attempts it can take now, and the batch that they would share. */
  room(): { max_leases: number; batch_id?: string } {
    const { lane, own, shared } = this.parts;
    if (lane !== 'workflow') return { max_leases: MAX_LEASES_IN_CLAIM, batch_id: shared.workflowId };
    // Waiting until half are free makes for fewer, larger claims.
    return { max_leases: own.starting > MAX_STARTING / 2 ? 0 : MAX_STARTING - own.starting };
  }

  /** `resumed` have their workflows already. Throws if a batch is needed and Temporal gives none. */
  async launch(attempts: Attempt[], resumed: Attempt[]) {
    const { lane, db, own, budget } = this.parts;
    if (lane === 'workflow') {
      for (const attempt of attempts)
        void this.startOwn(attempt).catch((error: unknown) => attempt.fault('workflow_start', error));
      return;
    }

    budget.chargeForTimers(resumed.length);
    const leases = attempts.map(({ lease }) => lease);
    const chosen = lane === 'auto' ? budget.choose(leases, own.starting) : new Set<never>();
    const toShare: Attempt[] = [];
    for (const attempt of attempts) {
      if (!chosen.has(attempt.lease)) toShare.push(attempt);
      else void this.startOwn(attempt).catch((error: unknown) => this.shareInstead(attempt, error));
    }
    // Only a link is lost if this fails: the attempt's record names its workflow too.
    linkOwnWorkflows(db, [...chosen, ...resumed.map(({ lease }) => lease)]).catch(() => undefined);
    await this.share(toShare);
  }

  private startOwn(attempt: Attempt): Promise<void> {
    return this.parts.own.start(attempt).finally(this.parts.onStarted);
  }

  private async shareInstead(attempt: Attempt, error: unknown) {
    this.parts.log.warn(
      { err: error, delivery_id: attempt.lease.delivery_id },
      'could not start a workflow; sharing one',
    );
    this.parts.budget.empty();
    await this.share([attempt]).catch(() => undefined);
  }

  private async share(attempts: Attempt[]) {
    if (attempts.length === 0) return;
    const batch = await this.parts.shared.open().catch((error: unknown) => {
      for (const attempt of attempts) attempt.fault('workflow_start', error);
      throw error;
    });
    // The next claim is made while these begin, but not the one after, which would only queue ahead of newer events.
    const earlier = this.lastWaves;
    this.lastWaves = batch.add(attempts);
    await earlier;
  }
}
