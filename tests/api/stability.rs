//! What later versions must keep.

use std::fs;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

use nivis::*;

use crate::*;

#[test]
fn public_types_can_cross_threads() {
    fn shared<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + std::fmt::Debug + 'static>() {}
    shared::<(Id, Layout, Field, Parts, Format, Encoded, Error, ErrorKind)>();
    shared::<(Generator, Builder, Local, Installed, Status, Clock, Dial, Lease)>();
    shared::<(Store, Backfill, TypedId<*const u8>)>();
    #[cfg(feature = "public-id")]
    shared::<(PublicId, Keyring)>();
}

#[cfg(target_pointer_width = "64")]
#[test]
fn values_stay_small() {
    assert_eq!([size_of::<Id>(), size_of::<Error>(), size_of::<Result<Id, Error>>()], [8, 16, 16]);
    assert_eq!([size_of::<Generator>(), size_of::<Layout>(), size_of::<Encoded>()], [40, 32, 66]);
}

#[test]
fn presets_keep_their_meaning() {
    let listed: String =
        Layout::presets().map(|name| format!("{name:<10} {}\n", layout(name))).collect();
    assert_eq!(listed, include_str!("../samples/presets.txt"));
}

#[test]
fn a_directory_of_format_1_opens_whole() {
    let (sample, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/directory-1"),
        tempfile::tempdir().unwrap(),
    );
    fs::create_dir(folder.path().join("default")).unwrap();
    for file in fs::read_dir(sample).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join("default").join(file.file_name())).unwrap();
    }
    let store = Store::dir(folder.path());
    let leases = store.leases().unwrap();
    let listed: Vec<_> =
        leases.iter().map(|lease| (lease.node(), lease.holder(), lease.ceiling())).collect();
    assert_eq!(listed, [(0, "web-0:41", start() + SECOND), (1, "web-1:42", start() + 10 * SECOND)]);
    for lease in &leases {
        let (ids, _) = on_manual_clock(
            Generator::builder(Layout::DEFAULT).store(store.clone()).node(lease.node()),
        );
        assert_eq!(next_time(&ids), lease.ceiling());
    }
}
