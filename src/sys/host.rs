//! The host's name, its boot, and randomness. Only stores need them, and those do not work on WebAssembly.

use crate::error::Error;
use crate::time::Micros;

/// `host:pid`, for people who list the nodes. Nothing relies on it.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn process_name() -> String {
    let host = hostname::get().unwrap_or_else(|_| "unknown".into());
    let host = host.to_string_lossy();
    let host = host.chars().filter(char::is_ascii_graphic);
    format!("{}:{}", host.take(64).collect::<String>(), std::process::id())
}

#[cfg(target_family = "wasm")]
pub(crate) fn process_name() -> String {
    "wasm".to_owned()
}

#[cfg(not(target_family = "wasm"))]
pub(crate) fn random() -> Result<u64, Error> {
    getrandom::u64().map_err(|cause| Error::system("random bytes", cause))
}

#[cfg(target_family = "wasm")]
pub(crate) fn random() -> Result<u64, Error> {
    Err(super::thread::no_threads())
}

/// A name for the clock of [`since_boot`], which no other boot or machine has. Only Linux gives one.
pub(crate) fn boot_name() -> Option<String> {
    let read = |path| std::fs::read_to_string(path).ok().filter(|_| cfg!(target_os = "linux"));
    // A container can have that clock with an offset.
    Some(
        read("/proc/sys/kernel/random/boot_id")?
            + &read("/proc/self/timens_offsets").unwrap_or_default(),
    )
}

/// Steady time, as a number that other processes can compare with theirs.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn since_boot() -> Micros {
    // SAFETY: All zeros are a valid `timespec`, and that is a valid place to write to. With that and
    // this clock, the call cannot fail.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut time);
        time
    };
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32).into()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn since_boot() -> Micros {
    Micros::ZERO
}
