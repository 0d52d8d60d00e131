//! Diagrams whose leaves are values of any type, and sums of their products.
//!
//! Each table owns its values, so that long numbers are freed with it, unlike its nodes.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

use indexmap::IndexSet;
use num_bigint::BigUint;
use num_rational::BigRational;
use num_traits::{One, Zero};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Diagram, Diagrams, Memo};
use crate::base::budget::{Attempt, Budget, GaveUp};

/// The most memory that one operation may take for its values, and again for its notes.
pub const MAX_TABLE_BYTES: usize = 192 << 20;
const MOST_NOTES: usize = MAX_TABLE_BYTES / 32;

/// The default value is zero.
pub trait Leaf: Clone + Default + Eq + Hash {
    /// Its length in machine words.
    fn words(&self) -> usize;
}

pub trait Weight: Leaf + Zero + One {
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    /// The steps that adding or multiplying the two takes.
    fn effort(&self, other: &Self, is_product: bool) -> usize;
}

impl Leaf for BigUint {
    fn words(&self) -> usize {
        self.bits() as usize / 64 + 1
    }
}

impl Weight for BigUint {
    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn effort(&self, other: &Self, is_product: bool) -> usize {
        4 + if is_product { self.words() * other.words() / 8 } else { 0 }
    }
}

impl Leaf for BigRational {
    fn words(&self) -> usize {
        self.numer().magnitude().words() + self.denom().magnitude().words()
    }
}

impl Weight for BigRational {
    fn plus(&self, other: &Self) -> Self {
        self + other
    }

    fn times(&self, other: &Self) -> Self {
        self * other
    }

    fn effort(&self, other: &Self, _: bool) -> usize {
        reducing_effort(self.words() + other.words())
    }
}

/// The steps of a greatest common divisor of numbers that have so many words together.
pub fn reducing_effort(words: usize) -> usize {
    20 * words + 2 * words * words
}

impl Leaf for usize {
    fn words(&self) -> usize {
        1
    }
}

impl Leaf for u64 {
    fn words(&self) -> usize {
        1
    }
}

impl<A: Leaf, B: Leaf> Leaf for (A, B) {
    fn words(&self) -> usize {
        self.0.words() + self.1.words()
    }
}

/// A function from the variables to values. The leaves of `shape` index `values`; leaf 0 is zero,
/// and no other leaf is.
#[derive(Clone)]
pub struct Table<T> {
    pub shape: Diagram,
    values: Rc<[T]>,
}

impl<T: Leaf> Table<T> {
    pub fn constant(value: T) -> Self {
        let shape = Diagram::leaf(usize::from(value != T::default()));
        Table { shape, values: Rc::new([T::default(), value]) }
    }

    /// The same values at other places.
    pub fn reshaped(&self, shape: Diagram) -> Self {
        Table { shape, values: self.values.clone() }
    }

    pub fn as_constant(&self) -> Option<&T> {
        self.shape.value().map(|leaf| &self.values[leaf])
    }

    /// Every value that it has, and perhaps more.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// `change` must keep zero, and keep different values different.
    pub fn scaled<U: Leaf>(&self, change: impl FnMut(&T) -> U) -> Table<U> {
        Table { shape: self.shape, values: self.values.iter().map(change).collect() }
    }

    pub fn bytes(&self) -> usize {
        self.values.iter().map(bytes_of).sum()
    }
}

impl<T: Weight> Table<T> {
    /// 1 where the formula holds.
    pub fn of(formula: Diagram) -> Self {
        Table::constant(T::one()).reshaped(formula)
    }

    /// Whether `shape` is a formula that says it all.
    pub fn is_boolean(&self) -> bool {
        matches!(&self.values[..], [_, one] if one.is_one()) || self.shape == Diagram::FALSE
    }
}

fn bytes_of<T: Leaf>(value: &T) -> usize {
    size_of::<T>() + 16 + 8 * value.words()
}

/// The values that an operation has met.
struct Leaves<T> {
    values: IndexSet<T, FxBuildHasher>,
    bytes: usize,
}

impl<T: Leaf> Leaves<T> {
    fn new() -> Self {
        Leaves { values: IndexSet::from_iter([T::default()]), bytes: 0 }
    }

    fn add(&mut self, diagrams: &mut Diagrams, value: T) -> Attempt<Diagram> {
        diagrams.spend(4 + value.words() / 4)?;
        let bytes = bytes_of(&value);
        let (index, is_new) = self.values.insert_full(value);
        self.bytes += if is_new { bytes } else { 0 };
        if self.bytes > MAX_TABLE_BYTES { Err(GaveUp::TooLarge) } else { Ok(Diagram::leaf(index)) }
    }

    fn finish(self, shape: Diagram) -> Table<T> {
        Table { shape, values: self.values.into_iter().collect() }
    }
}

fn note<K: Eq + Hash>(memo: &mut Memo<K>, key: K, result: Diagram) -> Attempt<Diagram> {
    memo.insert(key, result);
    if memo.len() > MOST_NOTES { Err(GaveUp::TooLarge) } else { Ok(result) }
}

impl Diagrams {
    /// Applies `apply` to the two values at each point.
    pub fn zip<A: Leaf, B: Leaf, C: Leaf>(
        &mut self,
        left: &Table<A>,
        right: &Table<B>,
        mut apply: impl FnMut(&mut Self, &A, &B) -> Attempt<C>,
    ) -> Attempt<Table<C>> {
        let (mut leaves, mut known, mut visits) = (Leaves::new(), Memo::default(), 0);
        let mut settle = |diagrams: &mut Self, f: Diagram, g: Diagram| {
            visits += 1;
            let (Some(a), Some(b)) = (f.value(), g.value()) else {
                return if visits > 2 * MOST_NOTES { Err(GaveUp::TooLarge) } else { Ok(None) };
            };
            if let Some(&leaf) = known.get(&(f, g)) {
                return Ok(Some(leaf));
            }
            let value = apply(diagrams, &left.values[a], &right.values[b])?;
            note(&mut known, (f, g), leaves.add(diagrams, value)?).map(Some)
        };
        let shape = self.combine(left.shape, right.shape, &mut Memo::default(), &mut settle)?;
        Ok(leaves.finish(shape))
    }

    pub fn apply<A: Leaf, C: Leaf>(
        &mut self,
        table: &Table<A>,
        mut apply: impl FnMut(&mut Self, &A) -> Attempt<C>,
    ) -> Attempt<Table<C>> {
        self.zip(table, &Table::constant(0usize), |diagrams, value, _| apply(diagrams, value))
    }

    /// Where the two values pass the test.
    pub fn wherever<A: Leaf, B: Leaf>(
        &mut self,
        left: &Table<A>,
        right: &Table<B>,
        test: impl Fn(&A, &B) -> bool,
    ) -> Attempt<Diagram> {
        Ok(self.zip(left, right, |_, a, b| Ok(usize::from(test(a, b))))?.shape)
    }

    /// Where it is not zero.
    pub fn support(&mut self, shape: Diagram) -> Attempt<Diagram> {
        self.map(shape, &mut Memo::default(), &mut |leaf| Ok(leaf.min(1)))
    }

    /// Zero wherever the formula is false.
    pub fn mask<T: Leaf>(&mut self, formula: Diagram, table: &Table<T>) -> Attempt<Table<T>> {
        Ok(table.reshaped(self.ite(formula, table.shape, Diagram::FALSE)?))
    }

    /// The values that it really has.
    pub fn range<'t, T>(&mut self, table: &'t Table<T>) -> Attempt<Vec<&'t T>> {
        Ok(self.contents(table.shape)?.1.into_iter().map(|leaf| &table.values[leaf]).collect())
    }

    /// What remains when some variables have these values.
    pub fn restrict(&mut self, f: Diagram, fixed: &FxHashMap<u32, bool>) -> Attempt<Diagram> {
        self.restrict_with(f, fixed, &mut Memo::default())
    }

    fn restrict_with(
        &mut self,
        f: Diagram,
        fixed: &FxHashMap<u32, bool>,
        memo: &mut Memo<Diagram>,
    ) -> Attempt<Diagram> {
        if f.value().is_some() {
            return Ok(f);
        }
        self.spend(3)?;
        let variable = self.top(f);
        let sides = self.cofactors(f, variable);
        if let Some(&value) = fixed.get(&variable) {
            return self.restrict_with(sides[usize::from(value)], fixed, memo);
        }
        if let Some(&known) = memo.get(&f) {
            return Ok(known);
        }
        let low = self.restrict_with(sides[0], fixed, memo)?;
        let high = self.restrict_with(sides[1], fixed, memo)?;
        note(memo, f, self.branch(variable, low, high)?)
    }

    /// The leaf at one point. A variable that is left out is false.
    pub fn leaf_at(&self, mut f: Diagram, point: &FxHashMap<u32, bool>) -> Diagram {
        while f.value().is_none() {
            let variable = self.top(f);
            f = self.cofactors(f, variable)[usize::from(point.get(&variable) == Some(&true))];
        }
        f
    }

    /// The product, summed over all values of the sorted variables `summed`.
    pub fn sum_product<T: Weight>(
        &mut self,
        left: &Table<T>,
        right: &Table<T>,
        summed: &[u32],
    ) -> Attempt<Table<T>> {
        let (products, sums) = Default::default();
        let factors = [&left.values[..], &right.values[..]];
        let (leaves, scratch) = (Leaves::new(), Diagrams::new(Budget::timeless()));
        let mut work = SumProduct { factors, summed, leaves, scratch, products, sums };
        let shape = work.product(self, left.shape, right.shape, 0)?;
        let mut kept = IndexSet::from_iter([0]);
        let shape = self.copy(&work.scratch, shape, &mut kept, &mut Memo::default())?;
        let mut values = Vec::from_iter(work.leaves.values);
        Ok(Table {
            shape,
            values: kept.iter().map(|&at| std::mem::take(&mut values[at])).collect(),
        })
    }

    /// Brings a diagram over from `source`, with each leaf replaced by its position in `leaves`.
    fn copy(
        &mut self,
        source: &Diagrams,
        f: Diagram,
        leaves: &mut IndexSet<usize, FxBuildHasher>,
        memo: &mut Memo<Diagram>,
    ) -> Attempt<Diagram> {
        if let Some(leaf) = f.value() {
            return Ok(Diagram::leaf(leaves.insert_full(leaf).0));
        }
        if let Some(&known) = memo.get(&f) {
            return Ok(known);
        }
        let [low, high] = source.cofactors(f, source.top(f));
        let (low, high) =
            (self.copy(source, low, leaves, memo)?, self.copy(source, high, leaves, memo)?);
        note(memo, f, self.branch(source.top(f), low, high)?)
    }

    /// The sum over all values of the sorted variables.
    pub fn sum<T: Weight>(&mut self, table: &Table<T>, summed: &[u32]) -> Attempt<Table<T>> {
        if summed.is_empty() {
            return Ok(table.clone());
        }
        self.sum_product(table, &Table::of(Diagram::TRUE), summed)
    }

    /// The best value over all values of the sorted variables. Any value beats zero.
    pub fn best<T: Leaf>(
        &mut self,
        table: &Table<T>,
        over: &[u32],
        is_better: impl Fn(&T, &T) -> bool,
    ) -> Attempt<Table<T>> {
        let (mut pairs, mut visits) = (Memo::default(), 0);
        let mut settle = |_: &mut Self, f: Diagram, g: Diagram| {
            visits += 1;
            Ok(match (f.value(), g.value()) {
                _ if visits > 4 * MOST_NOTES => return Err(GaveUp::TooLarge),
                (Some(0), _) => Some(g),
                (_, Some(0)) => Some(f),
                _ if f == g => Some(f),
                (Some(a), Some(b)) if is_better(&table.values[a], &table.values[b]) => Some(f),
                (Some(_), Some(_)) => Some(g),
                _ => None,
            })
        };
        let mut better =
            |diagrams: &mut Self, f, g| diagrams.combine(f, g, &mut pairs, &mut settle);
        Ok(table.reshaped(self.fold_out(table.shape, over, &mut better, &mut Memo::default())?))
    }

    pub(super) fn fold_out(
        &mut self,
        f: Diagram,
        over: &[u32],
        join: &mut impl FnMut(&mut Self, Diagram, Diagram) -> Attempt<Diagram>,
        memo: &mut Memo<Diagram>,
    ) -> Attempt<Diagram> {
        let variable = self.top(f);
        if over.last().is_none_or(|&last| variable > last) {
            return Ok(f);
        }
        if let Some(&known) = memo.get(&f) {
            return Ok(known);
        }
        self.spend(4)?;
        let [low, high] = self.cofactors(f, variable);
        let (low, high) =
            (self.fold_out(low, over, join, memo)?, self.fold_out(high, over, join, memo)?);
        let result = match over.binary_search(&variable) {
            Ok(_) => join(self, low, high)?,
            Err(_) => self.branch(variable, low, high)?,
        };
        note(memo, f, result)
    }

    /// Each value but zero, with the number of points at which it is taken. The sorted variables
    /// include all that the table tests.
    pub fn tally<'t, T>(
        &mut self,
        table: &'t Table<T>,
        variables: &[u32],
    ) -> Attempt<Vec<(&'t T, BigUint)>> {
        let depth = |diagrams: &Self, f| variables.partition_point(|&it| it < diagrams.top(f));
        let first = depth(self, table.shape);
        let mut open = BTreeMap::from([((first, table.shape), BigUint::one() << first)]);
        let mut found = Vec::new();
        while let Some(((at, f), paths)) = open.pop_first() {
            self.spend(20 + paths.words())?;
            match f.value() {
                Some(0) => {}
                Some(leaf) => found.push((&table.values[leaf], paths)),
                None => {
                    for side in self.cofactors(f, self.top(f)) {
                        let below = depth(self, side);
                        *open.entry((below, side)).or_default() += &paths << (below - at - 1);
                    }
                }
            }
        }
        Ok(found)
    }
}

struct SumProduct<'a, T> {
    factors: [&'a [T]; 2],
    summed: &'a [u32],
    leaves: Leaves<T>,
    /// Holds the results, so that the nodes of partial sums are freed with it.
    scratch: Diagrams,
    products: Memo<(Diagram, Diagram, u32)>,
    sums: Memo<(Diagram, Diagram)>,
}

impl<T: Weight> SumProduct<'_, T> {
    /// Sums over `summed[next..]`.
    fn product(
        &mut self,
        diagrams: &mut Diagrams,
        f: Diagram,
        g: Diagram,
        next: u32,
    ) -> Attempt<Diagram> {
        if f == Diagram::FALSE || g == Diagram::FALSE {
            return Ok(Diagram::FALSE);
        }
        if let Some(&known) = self.products.get(&(f, g, next)) {
            return Ok(known);
        }
        diagrams.spend(5)?;
        let summed = self.summed.get(next as usize).copied();
        let variable = diagrams.top(f).min(diagrams.top(g)).min(summed.unwrap_or(u32::MAX));
        let result = if let (Some(a), Some(b), None) = (f.value(), g.value(), summed) {
            let (a, b) = (&self.factors[0][a], &self.factors[1][b]);
            diagrams.spend(a.effort(b, true))?;
            self.leaves.add(diagrams, a.times(b))?
        } else {
            let is_summed = summed == Some(variable);
            let (fs, gs) = (diagrams.cofactors(f, variable), diagrams.cofactors(g, variable));
            let low = self.product(diagrams, fs[0], gs[0], next + u32::from(is_summed))?;
            let high = self.product(diagrams, fs[1], gs[1], next + u32::from(is_summed))?;
            match is_summed {
                true => self.sum(diagrams, low, high)?,
                false => self.scratch.branch(variable, low, high)?,
            }
        };
        note(&mut self.products, (f, g, next), result)
    }

    fn sum(&mut self, diagrams: &mut Diagrams, f: Diagram, g: Diagram) -> Attempt<Diagram> {
        if f == Diagram::FALSE || g == Diagram::FALSE {
            return Ok(if f == Diagram::FALSE { g } else { f });
        }
        let (f, g) = (f.min(g), f.max(g));
        if let Some(&known) = self.sums.get(&(f, g)) {
            return Ok(known);
        }
        diagrams.spend(5)?;
        let result = if let (Some(a), Some(b)) = (f.value(), g.value()) {
            let (a, b) = (&self.leaves.values[a], &self.leaves.values[b]);
            diagrams.spend(a.effort(b, false))?;
            let sum = a.plus(b);
            self.leaves.add(diagrams, sum)?
        } else {
            let variable = self.scratch.top(f).min(self.scratch.top(g));
            let (fs, gs) =
                (self.scratch.cofactors(f, variable), self.scratch.cofactors(g, variable));
            let (low, high) =
                (self.sum(diagrams, fs[0], gs[0])?, self.sum(diagrams, fs[1], gs[1])?);
            self.scratch.branch(variable, low, high)?
        };
        note(&mut self.sums, (f, g), result)
    }
}

impl Table<usize> {
    /// Each leaf, up to `last`, stands for its own number.
    pub fn numbered(shape: Diagram, last: usize) -> Self {
        Table { shape, values: (0..=last).collect() }
    }
}
