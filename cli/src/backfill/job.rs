//! What tells one back-fill from another: its name, its whole input, and how it reads that.
//!
//! The label is stored, and leads a second run to the first one's node. So what goes into it must
//! not change.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, Seek};

use fnv::FnvHasher;

use crate::args::Backfill;
use crate::failure::Failure;
use crate::input::{self, Input};
use crate::progress;

/// How much of a name the label shows.
const SHOWN: usize = 64;

pub struct Job {
    /// From its start.
    pub input: Input<'static>,
    pub label: String,
}

impl Job {
    /// Reads the input to its end, before the first ID is made.
    pub fn read(args: &Backfill) -> Result<Self, Failure> {
        let path = input::named_file(args.input.file.as_deref());
        let mut file = match path.map(input::open_file).transpose()? {
            Some(file) if file.metadata().is_ok_and(|it| it.is_file()) => file,
            Some(pipe) => copy_of(pipe)?,
            None => copy_of(io::stdin())?,
        };
        let file_name = path.filter(|path| path.is_file()).and_then(|path| path.file_name());
        let name =
            args.label.as_deref().map(Into::into).or(file_name.map(|it| it.to_string_lossy()));
        let name = name.unwrap_or("stdin".into());

        let mut hash = FnvHasher::default();
        let (column, field, time) = (&args.input.column, &args.input.field, &args.time);
        let zone = time.zone.tz.iana_name().map(str::to_owned);
        let zone = zone.or(time.zone.tz.to_fixed_offset().ok().map(|it| it.seconds().to_string()));
        let flags =
            [column, field, &zone, &time.dst].map(|flag| flag.as_deref().unwrap_or_default());
        for text in [&*name].into_iter().chain(flags).chain(time.time_format.iter().map(|it| &**it))
        {
            hash.write(text.as_bytes());
            hash.write(&[0]);
        }
        // As text, and with either kind of line end, so that saving a file again changes nothing.
        let mut text = Input::new(&file);
        while text.fill(&mut io::sink())? {
            let block = text.consume(text.unread().len());
            let block = block.strip_prefix(input::BYTE_ORDER_MARK).unwrap_or(block);
            block.split(|&byte| byte == b'\r').for_each(|part| hash.write(part));
        }
        drop(text);

        let size = file.stream_position().and_then(|size| file.rewind().map(|()| size));
        let size = size.map_err(failed("read the input again"))?;
        let shown: String = name.chars().filter(char::is_ascii_graphic).take(SHOWN).collect();
        let label = format!("backfill:{shown}:{:016x}", hash.finish());
        Ok(Self { input: Input::new(progress::watch(file, Some(size))), label })
    }
}

fn copy_of(mut pipe: impl io::Read) -> Result<File, Failure> {
    let copy = tempfile::tempfile().and_then(|mut copy| {
        io::copy(&mut pipe, &mut copy)?;
        copy.rewind().map(|()| copy)
    });
    copy.map_err(failed("copy the input to a temporary file (give --file instead)"))
}

fn failed(what: &str) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::Failed(format!("cannot {what}: {error}"))
}
