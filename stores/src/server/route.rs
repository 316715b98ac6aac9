//! Going through the hosts of a URL, and through the addresses of each.

use std::net::IpAddr;

use super::Fallible;
use crate::resolver;
use crate::url::{Endpoint, Url};

/// Which endpoint of the URL, and which address of its name, is in use or is next to be tried.
#[derive(Default)]
pub(super) struct Route {
    /// How many endpoints have been left behind.
    pub(super) passed: usize,
    /// The addresses of this one that have failed.
    failed: Vec<IpAddr>,
    /// The address in use, unless it is the name's last.
    current: Option<IpAddr>,
}

impl Route {
    pub(super) fn endpoint<'a>(&self, url: &'a Url) -> &'a Endpoint {
        &url.endpoints[self.passed % url.endpoints.len()]
    }

    /// Each address gets a time limit of its own, so that a silent one does not hide the next.
    pub(super) async fn resolve(&mut self, url: &Url) -> Fallible<Endpoint> {
        let endpoint = self.endpoint(url).clone();
        self.current = None;
        if endpoint.is_socket() || endpoint.address.is_some() {
            return Ok(endpoint);
        }
        let found = resolver::addresses(&endpoint.host).await?;
        let mut untried = found.iter().copied().filter(|address| !self.failed.contains(address));
        let address = untried.next().or(found.first().copied());
        self.current = address.filter(|_| untried.any(|other| Some(other) != address));
        Ok(Endpoint { address, ..endpoint })
    }

    pub(super) fn move_on(&mut self) {
        match self.current.take() {
            Some(address) => self.failed.push(address),
            None => (self.passed, self.failed) = (self.passed + 1, Vec::new()),
        }
    }
}
