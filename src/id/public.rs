//! Public numbers: IDs encrypted with Speck64/128, so that outsiders learn nothing from them.

use std::fmt;
use std::str::FromStr;

use speck_cipher::Speck64_128;
use speck_cipher::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};

use super::alphabet::{BASE32, HEX};
use crate::error::{Error, ErrorKind, quoted};
use crate::id::Id;

/// An ID as outsiders see it: 14 characters that give away neither its time nor its neighbours.
///
/// It does not prove who made it: half of all well-formed numbers decrypt to some ID, so
/// check access as you would for the ID itself. The last character catches any one wrong
/// character and any swap of neighbours. Case and hyphens are ignored in reading, I and L read
/// as 1, and O as 0.
///
/// ```
/// use nivis::{Keyring, PublicId};
///
/// let keys: Keyring = "1b1a1918131211100b0a090803020100".parse()?;
/// let id = nivis::Generator::without_store(7)?.next_id()?;
///
/// let shown = keys.conceal(id).to_string();
/// assert_eq!(keys.reveal(shown.parse::<PublicId>()?)?, id);
/// # Ok::<(), nivis::Error>(())
/// ```
///
/// Any language can reproduce it:
///
/// 1. Encrypt the ID's eight big-endian bytes with Speck64/128. The key is 32 hex digits, in the
///    order of the Speck paper's test vector.
/// 2. Put the key's slot, one bit, before the 64, and write the 65 as 13 of Crockford's digits.
/// 3. Append a check digit. Start at 0; for each digit, XOR its value in, double, and XOR with 37 if
///    the result is 32 or more. It catches any one wrong character and any swap of neighbours.
///
/// With the key `1b1a1918131211100b0a090803020100`, the ID `0x3b7265747475432d` is `8RVX5912MW0MBC`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PublicId {
    slot: bool,
    block: u64,
}

/// The one or two secret keys that turn an [`Id`] into a [`PublicId`] and back.
///
/// It is parsed from 32 hex digits, as `openssl rand -hex 16` prints them; that key has slot 0.
/// To replace a key, give both as `SLOT:KEY`, separated by a comma or white space. The first
/// conceals, and either reveals the numbers that it made.
///
/// ```
/// use nivis::{Id, Keyring};
///
/// let before: Keyring = "000102030405060708090a0b0c0d0e0f".parse()?;
/// let after: Keyring = "1:f0e1d2c3b4a5968778695a4b3c2d1e0f,0:000102030405060708090a0b0c0d0e0f".parse()?;
/// assert_ne!(after.conceal(Id::MAX), before.conceal(Id::MAX));
/// assert_eq!(after.reveal(before.conceal(Id::MAX))?, Id::MAX);
/// # Ok::<(), nivis::Error>(())
/// ```
#[derive(Clone)]
pub struct Keyring {
    slot: bool,
    current: Speck64_128,
    /// The key of the other slot.
    other: Option<Speck64_128>,
}

impl Keyring {
    /// The public number of `id`, under the first key.
    pub fn conceal(&self, id: Id) -> PublicId {
        let mut block = id.as_u64().to_be_bytes().into();
        self.current.encrypt_block(&mut block);
        PublicId { slot: self.slot, block: u64::from_be_bytes(block.into()) }
    }

    /// The ID behind `public`.
    ///
    /// # Errors
    /// If its slot has no key, or it decrypts to no ID. A wrong key is noticed only half the time.
    pub fn reveal(&self, public: PublicId) -> Result<Id, Error> {
        let unknown = |fault: String| Error::new(ErrorKind::InvalidId, format!("{public} {fault}"));
        let key = if public.slot == self.slot { Some(&self.current) } else { self.other.as_ref() };
        let slot = u8::from(public.slot);
        let key = key.ok_or_else(|| {
            unknown(format!("was made with the key in slot {slot}, which is not given"))
        })?;
        let mut block = public.block.to_be_bytes().into();
        key.decrypt_block(&mut block);
        Id::try_from(u64::from_be_bytes(block.into()))
            .map_err(|_| unknown("was not made with this key".into()))
    }
}

impl FromStr for Keyring {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let extras = [
            (&["#", "//"][..], "a comment"),
            (&["="], "a name and = in front, as in NIVIS_KEY=KEY"),
            (&["\"", "'", "`", "‘", "’", "“", "”"], "quotes"),
            (&["0x"], "0x in front"),
        ];
        let is_there = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
        if let Some((_, extra)) = extras.into_iter().find(|(marks, _)| is_there(marks)) {
            return Err(Error::option(format!(
                "the key has {extra}; remove that, and leave only its 32 hex digits"
            )));
        }
        let keys =
            text.split(|c: char| c == ',' || c.is_whitespace()).filter(|key| !key.is_empty());
        let mut keys = keys.map(parse_key);
        match (keys.next().transpose()?, keys.next().transpose()?, keys.next()) {
            (Some((slot, current)), None, None) => Ok(Self { slot, current, other: None }),
            (Some((slot, current)), Some((other_slot, other)), None) if slot != other_slot => {
                Ok(Self { slot, current, other: Some(other) })
            }
            _ => Err(Error::option("give one key, or two in different slots, as 1:NEW,0:OLD")),
        }
    }
}

/// Its errors never repeat the text.
fn parse_key(text: &str) -> Result<(bool, Speck64_128), Error> {
    let (slot, hex) = match text.split_once(':') {
        None => (false, text),
        Some((slot @ ("0" | "1"), hex)) => (slot == "1", hex),
        Some(_) => return Err(Error::option("a key's slot is 0 or 1, as in 0:KEY")),
    };
    let key =
        hex.chars().try_fold(0_u128, |key, digit| Some(key << 4 | u128::from(HEX.value(digit)?)));
    let fault = match key {
        None => "has a character that is not a hex digit".to_owned(),
        Some(_) => format!("has {} digits", hex.len()),
    };
    let key = key.filter(|_| hex.len() == 32).ok_or_else(|| {
        Error::option(format!(
            "a key is 32 hex digits, and this one {fault}; `openssl rand -hex 16` makes one"
        ))
    })?;
    Ok((slot, Speck64_128::new(&key.to_be_bytes().into())))
}

impl fmt::Debug for Keyring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keyring").field("slot", &u8::from(self.slot)).finish_non_exhaustive()
    }
}

impl PublicId {
    /// The slot and the block, as one number of 65 bits.
    fn bits(self) -> u128 {
        u128::from(self.slot) << 64 | u128::from(self.block)
    }

    /// The check digit: the 13 digits as a polynomial over GF(32), modulo x^5 + x^2 + 1, at x.
    /// Each place has its own non-zero weight, so one wrong digit or a swap changes the sum.
    fn check(self) -> u8 {
        (0..13).rev().fold(0, |sum, place| {
            let doubled = (sum ^ (self.bits() >> (5 * place)) as u8 & 31) << 1;
            if doubled < 32 { doubled } else { doubled ^ 0b10_0101 }
        })
    }
}

impl fmt::Display for PublicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (bits, mut text) = (self.bits() << 5 | u128::from(self.check()), [0; 14]);
        BASE32.write((bits >> 35) as u64, &mut text[..7]);
        BASE32.write(bits as u64, &mut text[7..]);
        f.pad(str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for PublicId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicId({self})")
    }
}

impl FromStr for PublicId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |fault: &str| {
            Error::new(
                ErrorKind::InvalidId,
                format!("{} is not a valid public ID: {fault}", quoted(text)),
            )
        };
        let (mut bits, mut count) = (0_u128, 0);
        for digit in text.chars().filter(|&digit| digit != '-').take(15) {
            let value = BASE32
                .value(digit)
                .ok_or_else(|| invalid(&format!("{digit:?} is not one of its characters")))?;
            (bits, count) = (bits << 5 | u128::from(value), count + 1);
        }
        let public = Self { slot: bits >> 69 == 1, block: (bits >> 5) as u64 };
        match count {
            14 if public.check() == bits as u8 & 31 => Ok(public),
            14 => Err(invalid("its check character does not match; look for a typing mistake")),
            _ => Err(invalid("it does not have 14 characters")),
        }
    }
}
