//! libpq's own files, whose place and protection differ by platform.

/// One of libpq's own files, by its name in the home folder of Unix and in Windows's folder for libpq.
pub(super) fn of_libpq(on_unix: &str, on_windows: &str) -> Option<std::path::PathBuf> {
    Some(match cfg!(windows) {
        true => {
            std::path::Path::new(&std::env::var_os("APPDATA")?).join("postgresql").join(on_windows)
        }
        false => std::env::home_dir()?.join(on_unix),
    })
}

/// Whether a file's mode lets other users at it. Only Unix has modes.
pub(super) fn is_open_to_others(_file: &std::fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(_file) & 0o077 != 0;
    #[cfg(not(unix))]
    false
}
