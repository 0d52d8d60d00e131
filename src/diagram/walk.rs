//! Divide and conquer on diagrams, without a call for every variable on a path.
//!
//! A path can test 250,000 variables, and a browser's call stack holds a few thousand calls.

use super::{Diagram, Diagrams};
use crate::base::budget::Attempt;

/// Elsewhere `with_room` has space for every call. The unit tests take the browser's way.
const IS_STACK_SMALL: bool = cfg!(any(target_family = "wasm", test));
/// Calls are quicker than a list of frames, so even a small stack takes them down to this depth.
const DEEPEST_CALL: u32 = 200;

pub enum Step<Operands, Note> {
    Done(Diagram),
    /// The operands when the top variable is false and true, and what joining their results needs.
    Split([Operands; 2], Note),
}

/// An operation that is made of the same operation on two halves. The low half always comes first.
pub trait Walk: Sized {
    type Operands: Copy;
    type Note: Copy;

    fn split(
        &mut self,
        all: &mut Diagrams,
        operands: Self::Operands,
    ) -> Attempt<Step<Self::Operands, Self::Note>>;

    fn join(
        &mut self,
        all: &mut Diagrams,
        note: Self::Note,
        low: Diagram,
        high: Diagram,
    ) -> Attempt<Diagram>;

    /// Whether the low half decides the whole. Its result then stands in for the high half's.
    fn is_enough(&self, _note: Self::Note, _low: Diagram) -> bool {
        false
    }
}

impl Diagrams {
    #[inline]
    pub(super) fn walk<W: Walk>(&mut self, mut walk: W, operands: W::Operands) -> Attempt<Diagram> {
        by_calls(self, &mut walk, operands, 0)
    }
}

fn by_calls<W: Walk>(
    all: &mut Diagrams,
    walk: &mut W,
    operands: W::Operands,
    depth: u32,
) -> Attempt<Diagram> {
    if IS_STACK_SMALL && depth == DEEPEST_CALL {
        return by_frames(all, walk, operands);
    }
    let ([low, high], note) = match walk.split(all, operands)? {
        Step::Done(result) => return Ok(result),
        Step::Split(halves, note) => (halves, note),
    };
    let low = by_calls(all, walk, low, depth + 1)?;
    let high = if walk.is_enough(note, low) { low } else { by_calls(all, walk, high, depth + 1)? };
    walk.join(all, note, low, high)
}

/// Takes the same steps as `by_calls`, in the same order.
#[inline(never)]
fn by_frames<W: Walk>(
    all: &mut Diagrams,
    walk: &mut W,
    mut operands: W::Operands,
) -> Attempt<Diagram> {
    // For each open split: its note, its high half, and the low half's result once that is known.
    let mut frames = Vec::new();
    loop {
        let mut result = loop {
            match walk.split(all, operands)? {
                Step::Done(result) => break result,
                Step::Split([low, high], note) => {
                    frames.push((note, high, None));
                    operands = low;
                }
            }
        };
        loop {
            let Some((note, high, low)) = frames.last_mut() else { return Ok(result) };
            if low.is_none() && !walk.is_enough(*note, result) {
                (*low, operands) = (Some(result), *high);
                break;
            }
            result = walk.join(all, *note, low.unwrap_or(result), result)?;
            frames.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashMap;

    use super::super::{Diagram, Diagrams, Memo};
    use crate::base::budget::{Attempt, Budget};

    fn parity(
        all: &mut Diagrams,
        variables: impl DoubleEndedIterator<Item = u32>,
    ) -> Attempt<Diagram> {
        variables.rev().try_fold(Diagram::FALSE, |rest, at| all.branch(at, rest, !rest))
    }

    fn long_paths() -> Attempt<()> {
        const COUNT: u32 = 20_000;
        let all = &mut Diagrams::new(Budget::timeless());
        let (evens, odds) = ((0..COUNT).step_by(2), (1..COUNT).step_by(2));
        let (even, odd) = (parity(all, evens.clone())?, parity(all, odds.clone())?);
        let whole = parity(all, 0..COUNT)?;
        assert_eq!(all.xor(even, odd)?, whole);

        let kept = all.keeping(evens.collect());
        assert_eq!(all.project(whole, odd, &kept)?, !even);

        let images = FxHashMap::from_iter(odds.map(|at| (at, Diagram::FALSE)));
        assert_eq!(all.compose(whole, &images, &mut Memo::default())?, even);
        Ok(())
    }

    #[test]
    fn long_paths_fit_on_a_small_stack() {
        let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(long_paths);
        assert!(thread.unwrap().join().unwrap().is_ok());
    }
}
