//! Random bits: eight xoshiro256++ generators side by side.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::lanes::{Lanes, wordwise};

/// A probability in units of 2^-64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Odds(u64);

impl Odds {
    pub fn of(probability: f64) -> Odds {
        Odds((probability * (u64::MAX as f64)) as u64)
    }
}

#[derive(Clone)]
pub struct Dice([Lanes; 4]);

impl Dice {
    /// Each block of runs has dice of its own, so it does not matter which thread runs it.
    pub fn new(seed: u64, block: u64) -> Dice {
        const SPLITMIX_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
        let start = SplitMix64::seed_from_u64(seed).next_u64();
        let skipped = block.wrapping_mul(32).wrapping_mul(SPLITMIX_STEP);
        let mut words = SplitMix64::seed_from_u64(start.wrapping_add(skipped));
        Dice(std::array::from_fn(|_| Lanes(std::array::from_fn(|_| words.next_u64()))))
    }

    #[inline(always)]
    pub fn bits(&mut self) -> Lanes {
        let [a, b, c, d] = self.0;
        let bits = wordwise!(i => a.0[i].wrapping_add(d.0[i]).rotate_left(23).wrapping_add(a.0[i]));
        let (c, d) = (c ^ a, d ^ b);
        self.0 = [
            a ^ d,
            b ^ c,
            c ^ wordwise!(i => b.0[i] << 17),
            wordwise!(i => d.0[i].rotate_left(45)),
        ];
        bits
    }

    /// Tosses a coin in each lane of `among`: compares a random number with the odds digit by
    /// digit, and each digit settles half of the lanes that are still open.
    #[inline(always)]
    pub fn toss(&mut self, odds: Odds, among: Lanes) -> Lanes {
        const DIGITS_AT_ONCE: usize = 4;
        let (mut digits, mut open, mut won) = (odds.0, among, Lanes::NONE);
        while digits != 0 && !open.is_empty() {
            for _ in 0..DIGITS_AT_ONCE {
                let digit = Lanes([((digits as i64) >> 63) as u64; 8]);
                let differs = self.bits();
                won |= open & differs & digit;
                open &= !differs;
                digits <<= 1;
            }
        }
        won
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_is_the_reference_generator() {
        let mut dice = Dice::new(7, 3);
        let state = dice.0.map(|lanes| lanes.0[5].to_le_bytes()).concat();
        let mut reference = rand_xoshiro::Xoshiro256PlusPlus::from_seed(state.try_into().unwrap());
        for _ in 0..100 {
            assert_eq!(dice.bits().0[5], reference.next_u64());
        }
    }

    #[test]
    fn coins_fall_as_often_as_their_odds() {
        let (mut dice, among) = (Dice::new(1, 0), Lanes::first(500));
        for chance in [0.0, 0.0003, 0.1, 0.5, 2.0 / 3.0, 0.999, 1.0] {
            let tosses = (0..2000).map(|_| dice.toss(Odds::of(chance), among));
            let share = tosses.map(Lanes::count).sum::<u64>() as f64 / 1e6;
            let deviation = (chance * (1.0 - chance) / 1e6).sqrt();
            assert!((share - chance).abs() <= 4.0 * deviation, "{share} for {chance}");
        }
    }
}
