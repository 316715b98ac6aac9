"""A generator's health."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True, kw_only=True)
class Status:
    """A generator's state in this process. Its counts start when it leases its node."""

    ready: bool = False
    """Whether IDs can be made without asking the store. False before the first ID."""
    node: int | None = None
    node_count: int | None = None
    lease_remaining: timedelta | None = None
    """How long IDs can still be made if the store stays silent."""
    store_error: str | None = None
    """Why the latest contact with the store failed, or what needs attention there."""
    clock_offset: timedelta = timedelta(0)
    """How much of a clock rollback, or of an earlier run's lead, is still to be repaid."""
    skew: timedelta = timedelta(0)
    """The next ID's time minus the wall clock."""
    claims: int = 0
    lost_leases: int = 0
    lost_records: int = 0
    failed_renewals: int = 0
    clock_steps: int = 0
    full_tick_waits: int = 0
