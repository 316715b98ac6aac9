//! `nivis conceal` and `nivis reveal`.

use std::io::Write;

use nivis::{Id, Keyring};

use crate::args::Convert;
use crate::convert;
use crate::failure::Failure;
use crate::input::Input;
use crate::input::{secret, text};
use crate::rows::about_argument;

pub fn conceal(args: &Convert, out: &mut impl Write) -> Result<(), Failure> {
    let keys = keyring(args)?;
    run(args, "public", out, |text| {
        Ok(keys.conceal(Id::parse(text, args.format.format)?).to_string())
    })
}

pub fn reveal(args: &Convert, out: &mut impl Write) -> Result<(), Failure> {
    let keys = keyring(args)?;
    run(args, "id", out, |text| {
        Ok(keys.reveal(text.parse()?)?.encode(args.format.format).to_string())
    })
}

fn keyring(args: &Convert) -> Result<Keyring, Failure> {
    let missing = || Failure::Usage("there is no key; give --key-file, or set NIVIS_KEY".into());
    let (text, source) =
        secret("key", args.key_file.as_deref(), "NIVIS_KEY")?.ok_or_else(missing)?;
    text.parse().map_err(|error| Failure::Usage(format!("{source}: {error}")))
}

fn run(
    args: &Convert,
    name: &'static str,
    out: &mut impl Write,
    one: impl Fn(&str) -> Result<String, nivis::Error>,
) -> Result<(), Failure> {
    if args.values.is_empty() {
        return convert::each(
            &args.input,
            Input::open(args.input.file.as_deref())?,
            name,
            out,
            |value| one(value).map_err(|error| error.to_string()),
        );
    }
    for value in &args.values {
        let result = one(text::unwrapped(value));
        writeln!(
            out,
            "{}",
            result.map_err(|error| Failure::Failed(about_argument(value, error)))?
        )?;
    }
    Ok(())
}
