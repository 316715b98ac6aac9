//! Digits, and numbers written in them.

pub(crate) const BINARY: Alphabet = Alphabet::new(b"01");
pub(crate) const DECIMAL: Alphabet = Alphabet::new(b"0123456789");
pub(crate) const HEX: Alphabet = Alphabet::new(b"0123456789abcdef").in_either_case();
pub(crate) const BASE32: Alphabet = Alphabet::new(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ")
    .also(b'I', 1)
    .also(b'L', 1)
    .also(b'O', 0)
    .in_either_case();
pub(crate) const BASE62: Alphabet =
    Alphabet::new(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");

/// The value of a byte that is not a digit. No digit's value has its top bit.
const NONE: u8 = 0x80;

pub(crate) struct Alphabet {
    digits: &'static [u8],
    values: [u8; 256],
}

impl Alphabet {
    const fn new(digits: &'static [u8]) -> Self {
        assert!(digits.is_ascii());
        let (mut alphabet, mut value) = (Self { digits, values: [NONE; 256] }, 0);
        while value < digits.len() {
            alphabet = alphabet.also(digits[value], value as u8);
            value += 1;
        }
        alphabet
    }

    const fn also(mut self, digit: u8, value: u8) -> Self {
        self.values[digit as usize] = value;
        self
    }

    const fn in_either_case(mut self) -> Self {
        let mut upper = b'A';
        while upper <= b'Z' {
            let lower = upper.to_ascii_lowercase();
            let (a, b) = (self.values[upper as usize], self.values[lower as usize]);
            let value = if a == NONE { b } else { a };
            self = self.also(upper, value).also(lower, value);
            upper += 1;
        }
        self
    }

    pub(crate) fn value(&self, digit: char) -> Option<u8> {
        self.values.get(digit as usize).copied().filter(|&value| value != NONE)
    }

    /// `number` with one more digit at its end. It stops at the largest `u64`.
    pub(crate) fn append(&self, number: u64, digit: u8) -> u64 {
        number.saturating_mul(self.digits.len() as u64).saturating_add(digit.into())
    }

    /// Fills `text` with the last digits of `value`.
    #[inline(always)]
    pub(crate) fn write(&self, mut value: u64, text: &mut [u8]) {
        let radix = self.digits.len() as u64;
        // Four digits at a time: only one division per group has to wait for another.
        for group in text.rchunks_mut(4) {
            let mut rest = (value % radix.pow(4)) as u32;
            value /= radix.pow(4);
            for digit in group.iter_mut().rev() {
                *digit = self.digits[(rest % radix as u32) as usize];
                rest /= radix as u32;
            }
        }
    }

    /// The value of `text` if all of it is digits and it is at most `i64::MAX`. `text` is no
    /// longer than `i64::MAX` is in this alphabet, or in binary one digit longer.
    #[inline(always)]
    pub(crate) fn read_id(&self, text: &[u8]) -> Option<u64> {
        let radix = self.digits.len() as u64;
        let Some((&last, rest)) = text.split_last() else { return Some(0) };
        let last = self.values[usize::from(last)];
        // No branch per digit: strangers are looked for once, and only the last digit can overflow.
        let (mut value, mut seen) = (0_u64, last);
        for &digit in rest {
            let digit = self.values[usize::from(digit)];
            seen |= digit;
            value = value.wrapping_mul(radix).wrapping_add(digit.into());
        }
        let value = value.checked_mul(radix)?.checked_add(last.into())?;
        (seen & NONE == 0 && value.cast_signed() >= 0).then_some(value)
    }
}
