//! Counting and telling the events of a lease.

use super::event::Kind;
use super::{Events, LeaseInfo};
use crate::error::Error;

impl Events {
    pub(crate) fn claimed(&self, lease: &LeaseInfo) {
        self.claims.add_one();
        lease.listener.tell(Kind::Claimed(lease));
    }

    pub(crate) fn renewed(&self, lease: &LeaseInfo) {
        lease.listener.tell(Kind::Renewed(lease));
    }

    pub(crate) fn lost(&self, lease: &LeaseInfo) {
        self.lost_leases.add_one();
        lease.listener.tell(Kind::Lost(lease));
    }

    pub(crate) fn record_lost(&self, lease: &LeaseInfo) {
        self.lost_records.add_one();
        lease.listener.tell(Kind::RecordLost(lease));
    }

    pub(crate) fn released(&self, lease: &LeaseInfo) {
        lease.listener.tell(Kind::Released(lease));
    }

    pub(crate) fn failed(&self, lease: &LeaseInfo, error: &Error) {
        self.failed_renewals.add_one();
        lease.listener.tell(Kind::RenewalFailed(lease, error));
    }

    pub(crate) fn warned(&self, lease: &LeaseInfo, warning: &Error) {
        lease.listener.tell(Kind::Warning(lease, warning));
    }
}
