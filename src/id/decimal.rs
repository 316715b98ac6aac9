//! Decimal digits, eight at a time in one register. Nearly every ID is written this way.

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The digits of a number below a hundred million, one in each byte, the first in the lowest.
#[inline(always)]
fn spread(number: u64) -> u64 {
    // Each step halves the groups. A product and a shift divide all of them at once: 10,486 / 2^20
    // is exact for a hundredth of up to 9,999, and 103 / 2^10 for a tenth of up to 99.
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = (fours << 16) - hundreds * ((100 << 16) - 1);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    (twos << 8) - tens * ((10 << 8) - 1)
}

/// Writes 24 digits, and says how many of them are leading zeros; the last one never is.
#[inline(always)]
pub(super) fn write(value: u64, text: &mut [u8]) -> u8 {
    let (top, rest) = (value / EIGHT_DIGITS.pow(2), value % EIGHT_DIGITS.pow(2));
    // The top group has three digits at most, so it needs less work.
    let (hundreds, tens) = ((top * 41) >> 12, (top * 205) >> 11);
    let top = (hundreds << 40) | ((tens - 10 * hundreds) << 48) | ((top - 10 * tens) << 56);
    let groups = [top, spread(rest / EIGHT_DIGITS), spread(rest % EIGHT_DIGITS)];
    for (group, digits) in text.chunks_exact_mut(8).zip(groups) {
        group.copy_from_slice(&(digits | ZEROS).to_le_bytes());
    }
    let zeros = match groups {
        [0, 0, last] => 128 + (last | (1 << 56)).trailing_zeros(),
        [0, middle, _] => 64 + middle.trailing_zeros(),
        [top, ..] => top.trailing_zeros(),
    };
    (zeros / 8) as u8
}

#[cfg(all(test, not(nivis_loom)))]
mod tests {
    use super::*;

    #[test]
    fn every_group_of_digits_is_right_at_every_place() {
        for group in 0..10_000_u64 {
            for value in [0, 4, 8, 12, 15].map(|place| group * 10_u64.pow(place)) {
                let (value, mut text) = (value.min(i64::MAX as u64), [0; 24]);
                let zeros = usize::from(write(value, &mut text));
                assert_eq!(text[..], *format!("{value:024}").as_bytes());
                assert_eq!(text[zeros..], *value.to_string().as_bytes());
            }
        }
    }
}
