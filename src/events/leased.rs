//! Counting and telling the events of a lease.

use std::ops::Range;

use super::event::tell;
use super::{Events, Listener};
use crate::error::Error;
use crate::time::{Micros, Rfc3339};

/// Who holds which node, and for which timestamps.
#[derive(Clone, Debug, Default)]
pub(crate) struct LeaseInfo {
    pub(crate) namespace: String,
    pub(crate) holder: String,
    pub(crate) node_count: u64,
    pub(crate) node: u64,
    pub(crate) window: Range<Micros>,
    pub(crate) listener: Listener,
}

/// As `tell`, with the fields that all events about a lease's window have.
macro_rules! tell_of {
    ($it:ident, $($event:tt)*) => {
        tell!($it.listener, $($event)*
            [namespace = $it.namespace, node = $it.node, node_count = $it.node_count, holder = $it.holder]
            [floor = Rfc3339($it.window.start), ceiling = Rfc3339($it.window.end)])
    };
}

impl Events {
    pub(crate) fn claimed(&self, lease: &LeaseInfo) {
        self.claims.add_one();
        tell_of!(lease, Info info "claimed" "claimed a node");
    }

    pub(crate) fn renewed(&self, lease: &LeaseInfo) {
        tell_of!(lease, Debug debug "renewed" "renewed a lease");
    }

    pub(crate) fn lost(&self, lease: &LeaseInfo) {
        self.lost_leases.add_one();
        tell_of!(lease, Warn warn "lost" "lost a node");
    }

    pub(crate) fn record_lost(&self, lease: &LeaseInfo) {
        self.lost_records.add_one();
        tell_of!(lease, Warn warn "record_lost" "the store had lost the record of a lease");
    }

    pub(crate) fn released(&self, lease: &LeaseInfo) {
        tell_of!(lease, Info info "released" "released a node");
    }

    pub(crate) fn failed(&self, lease: &LeaseInfo, error: &Error) {
        self.failed_renewals.add_one();
        tell!(lease.listener, Warn warn "renewal_failed" "the lease could not be claimed or renewed"
            [namespace = lease.namespace, holder = lease.holder] [error = error]);
    }

    pub(crate) fn warned(&self, lease: &LeaseInfo, warning: &Error) {
        tell!(lease.listener, Warn warn "warning" "the lease works, but something needs attention"
            [namespace = lease.namespace, holder = lease.holder] [warning = warning]);
    }
}
