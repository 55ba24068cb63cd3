import { holdsUpOthers, type Lease } from '../store/leases.js';

/** Polling finds what other processes publish. It starts briskly after any work, and slows down while there is none. */
export const POLL_MS = { least: 5, most: 50 };
/** While events stream in, claims are this far apart, though no more than the longest poll. */
const GAP_MS = { least: 20, perEndpoint: 0.3 };
/** A claim may always serve this many endpoints. One that grants fewer leases shows that there is no stream. */
const SMALL_CLAIM = 16;

const countEndpoints = (leases: Lease[]) => new Set(leases.map(({ endpoint_id }) => endpoint_id)).size;

/**
 * Sizes and times each claim by the one before. A claim costs Postgres about as much as 100 leases, and each endpoint
 * in it as much as 5. So backlogs are claimed in long runs for a few endpoints, and a stream of events is given time to
 * gather. An event that comes alone is claimed at once.
 */
export class ClaimRhythm {
  /** How long after the last claim began the next must wait. */
  gapMs = 0;
  /** How long to wait after that, unless this process has news. */
  pollMs = POLL_MS.least;
  private leasesPerEndpoint = 1;

  /** As many as would half fill the claim, which leaves each room to get more than in the last. */
  maxEndpoints(maxLeases: number): number {
    return Math.min(maxLeases, Math.max(SMALL_CLAIM, Math.ceil(maxLeases / this.leasesPerEndpoint / 2)));
  }

  note(leases: Lease[], maxEndpoints: number) {
    const endpoints = countEndpoints(leases);
    const streamed = leases.filter((lease) => !holdsUpOthers(lease));
    const gathers = streamed.length >= SMALL_CLAIM && endpoints < maxEndpoints;
    this.gapMs = gathers ? Math.min(GAP_MS.least + GAP_MS.perEndpoint * endpoints, POLL_MS.most) : 0;
    this.pollMs = leases.length > 0 ? POLL_MS.least : Math.min(this.pollMs * 2, POLL_MS.most);
    this.leasesPerEndpoint = leases.length / endpoints || 1;
  }
}
