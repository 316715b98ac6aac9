//! Two writable servers would each hand out the same nodes, so a claim first asks the other
//! hosts of the URL. It does so before any write: one on an old primary could keep that from
//! becoming a replica. A renewal does not ask, since stopping it would make nothing safer.

use std::thread;
use std::time::Duration;

use tokio::task::LocalSet;

use super::{Client, ServerSession};
use crate::error::{Error, ErrorKind};
use crate::url::Endpoint;

/// A host that is down can hold each claim up for this long, even if calls may take minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// The members of a cluster learn of a change a moment apart, and disagree until then.
const TIME_TO_AGREE: Duration = Duration::from_millis(200);

/// What a writable server says of the servers that hold the same records.
pub(crate) struct Membership {
    /// What all of them say alike.
    pub(crate) cluster: String,
    /// Its number among them, and its own name, if two clusters could say the same. Each cluster
    /// gives a number to only one member.
    pub(crate) member: Option<(String, String)>,
}

impl Membership {
    /// For a text that no server outside the cluster has.
    pub(crate) fn of(cluster: String) -> Self {
        Self { cluster, member: None }
    }

    fn excludes(&self, other: &Self) -> bool {
        let members = self.member.as_ref().zip(other.member.as_ref());
        self.cluster != other.cluster || members.is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
    }
}

/// Two hosts that are not of one cluster.
fn two_apart<T>(answers: &[(Membership, T)]) -> Option<[&T; 2]> {
    answers.iter().find_map(|(ours, host)| {
        let (_, other) = answers.iter().find(|(theirs, _)| ours.excludes(theirs))?;
        Some([host, other])
    })
}

#[derive(Default)]
pub(super) struct Vetting {
    /// Whether the server at the open connection was found to be the only one.
    pub(super) has_passed: bool,
    /// The latest claim that a server has taken.
    pub(super) claim: Option<u64>,
    /// The hosts that have just used up their time, and are not waited for again.
    pub(super) silent: Vec<Endpoint>,
}

impl<C: Client> ServerSession<C> {
    pub(super) fn refuse_two_primaries(&mut self) -> Result<(), Error> {
        if self.vetting.has_passed || self.url.endpoints.len() == 1 {
            return Ok(());
        }
        let url = &self.url;
        let may_answer = |endpoint: &&Endpoint| !self.vetting.silent.contains(endpoint);
        let mut answers =
            self.memberships(url.endpoints.iter().filter(may_answer).cloned().collect())?;
        // One may have stepped down or restarted, or its cluster changed, while they were asked.
        if two_apart(&answers).is_some() {
            thread::sleep(TIME_TO_AGREE);
            answers = self.memberships(answers.into_iter().map(|(_, host)| host).collect())?;
        }
        if let Some([one, other]) = two_apart(&answers) {
            let message = format!(
                "{one} and {other} are both writable and not of one cluster, so each would hand out \
                 the same nodes; make the outdated one read-only, or take it out of the URL"
            );
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        self.vetting.has_passed = true;
        Ok(())
    }

    /// What the server in use says, and then the other `hosts`. Those are asked all at once. One that
    /// fails or does not answer cannot be leased from either.
    fn memberships(&mut self, hosts: Vec<Endpoint>) -> Result<Vec<(Membership, Endpoint)>, Error> {
        let ours = self.call(async |client| client.membership().await)?;
        let (Some(ours), Some((runtime, _))) = (ours, &self.link) else { return Ok(Vec::new()) };
        let (in_use, timeout, tasks) =
            (self.route.endpoint(&self.url), self.timeout, LocalSet::new());
        let ask = |endpoint: Endpoint| {
            let (url, namespace) = (self.url.clone(), self.namespace.clone());
            tasks.spawn_local(async move {
                let membership = async {
                    let connected = C::connect(&url, &endpoint, &namespace, timeout).await;
                    let mut client = connected.ok()?;
                    let membership = client.membership().await;
                    client.close().await;
                    membership.ok()?
                };
                let answer = tokio::time::timeout(timeout.min(LONGEST_WAIT), membership).await;
                Some((answer.ok()??, endpoint))
            })
        };
        let asked: Vec<_> = hosts.into_iter().filter(|host| host != in_use).map(ask).collect();
        let mut answers = vec![(ours, in_use.clone())];
        answers
            .extend(asked.into_iter().filter_map(|answer| tasks.block_on(runtime, answer).ok()?));
        Ok(answers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_clusters_that_say_the_same_are_told_apart_by_any_two_members_of_one_number() {
        let member = |number: u8, name: &'static str| {
            let member = Some((number.to_string(), name.to_owned()));
            (Membership { cluster: "same".into(), member }, name)
        };
        assert_eq!(two_apart(&[member(0, "a"), member(1, "b"), member(0, "a")]), None);
        assert_eq!(
            two_apart(&[member(0, "a"), member(1, "b"), member(1, "d")]),
            Some([&"b", &"d"])
        );
    }
}
