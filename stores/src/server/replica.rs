//! A replica that takes writes is passed over, with one exception. One that was promoted, and was
//! not told to forget its old source, looks for that source again after a restart. It is then the
//! only primary, so those who hold a lease there go on renewing until a source answers it.

use super::{Client, Fallible, ServerSession};
use crate::error::Error;
use crate::records::Records;

#[derive(Clone, Copy)]
pub(crate) struct Replica {
    /// Whether it is known to be connected to no source.
    pub(crate) is_cut_off: bool,
    /// That it is a replica, and what to do about it.
    pub(crate) advice: &'static str,
}

/// The identity of the server that was last read as a primary, unless it has had a source since.
#[derive(Default)]
pub(super) struct LastPrimary(Option<String>);

impl LastPrimary {
    fn admit(
        &mut self,
        contents: Records,
        replica: Option<Replica>,
        is_holder: bool,
    ) -> Fallible<Records> {
        let Some(Replica { is_cut_off, advice }) = replica else {
            self.0 = Some(contents.identity.clone());
            return Ok(contents);
        };
        if self.0.as_ref() == Some(&contents.identity) {
            if is_cut_off && is_holder {
                let warning = Error::invalid(format!("only renewals work, since {advice}"));
                return Ok(Records { warning: Some(warning), ..contents });
            }
            self.0 = None;
        }
        Err(advice.into())
    }
}

impl<C: Client> ServerSession<C> {
    pub(super) fn read_from_a_primary(
        &mut self,
        keys: Option<&[String]>,
        prepare: bool,
    ) -> Result<Records, Error> {
        let (mut last, is_holder) =
            (std::mem::take(&mut self.last_primary), self.vetting.claim.is_some());
        let read = self.call(async |client| {
            let contents = client.read(keys, prepare).await?;
            last.admit(contents, client.replica(), is_holder)
        });
        self.last_primary = last;
        read
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_holder_uses_a_replica_and_only_its_last_primary_until_that_has_a_source() {
        let (cut_off, connected) = (Some(true), Some(false));
        let mut last = LastPrimary::default();
        let mut admits = |server: &str, state: Option<bool>, is_holder| {
            let contents = Records { identity: server.into(), ..Records::default() };
            let replica = state.map(|is_cut_off| Replica { is_cut_off, advice: "" });
            last.admit(contents, replica, is_holder).is_ok()
        };
        assert!(admits("a", None, false) && !admits("a", cut_off, false));
        assert!(admits("a", None, true));
        assert!(!admits("b", cut_off, true) && !admits("b", connected, true));
        assert!(admits("a", cut_off, true));
        assert!(!admits("a", connected, true) && !admits("a", cut_off, true));
    }
}
