//! Decimal digits, two for each multiplication. Nearly every ID is written this way.

/// How many digits [`write`] writes. The first is always a zero.
pub(super) const WIDTH: u8 = 20;

/// The digits of 0 to 99. Its length is a power of two, so that a mask replaces a check.
static PAIRS: [[u8; 2]; 128] = {
    let (mut pairs, mut number) = ([[0; 2]; 128], 0);
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

/// `number` is below ten billion.
#[inline(always)]
fn write_ten(number: u64, text: &mut [u8]) {
    // The number over 10^8, with 64 bits after the point. It is too large by less than 10^-9, which
    // changes none of the eight digits there. Each product with 100 moves two of them before the point.
    let mut fixed = u128::from(number) * u128::from(u64::MAX / 100_000_000 + 1);
    for pair in text.chunks_exact_mut(2) {
        pair.copy_from_slice(&PAIRS[(fixed >> 64) as usize % PAIRS.len()]);
        fixed = u128::from(fixed as u64) * 100;
    }
}

/// Writes an ID's value, and says how many of the digits are leading zeros; the last one never is.
#[inline(always)]
pub(super) fn write(value: u64, text: &mut [u8]) -> u8 {
    const TEN_DIGITS: u64 = 10_u64.pow(10);
    write_ten(value / TEN_DIGITS, &mut text[..10]);
    write_ten(value % TEN_DIGITS, &mut text[10..20]);
    // Most layouts have 18 or 19 digits from their first year on.
    match value >= 10_u64.pow(17) {
        true => 1 + u8::from(value < 10_u64.pow(18)),
        false => WIDTH - 1 - value.max(1).ilog10() as u8,
    }
}

#[cfg(all(test, not(nivis_loom)))]
mod tests {
    use super::*;

    #[test]
    fn every_group_of_digits_is_right_at_every_place() {
        for group in 0..10_000_u64 {
            let values = [0, 4, 6, 8, 12, 15].map(|place| group * 10_u64.pow(place));
            // One less ends in nines, where an error of rounding would show.
            for value in values.into_iter().flat_map(|value| [value, value.saturating_sub(1)]) {
                let (value, mut text) = (value.min(i64::MAX as u64), [0; WIDTH as usize]);
                let zeros = usize::from(write(value, &mut text));
                assert_eq!(text[..], *format!("{value:020}").as_bytes());
                assert_eq!(text[zeros..], *value.to_string().as_bytes());
            }
        }
    }
}
