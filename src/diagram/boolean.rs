//! Operations on Boolean functions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{Step, Walk};
use super::{Diagram, Diagrams, Memo};
use crate::base::budget::Attempt;

/// The variables that a projection keeps.
pub struct Kept {
    tag: u32,
    variables: FxHashSet<u32>,
}

impl Diagrams {
    pub fn variable(&mut self, variable: u32) -> Attempt<Diagram> {
        self.branch(variable, Diagram::FALSE, Diagram::TRUE)
    }

    pub fn and(&mut self, f: Diagram, g: Diagram) -> Attempt<Diagram> {
        self.ite(f.max(g), f.min(g), Diagram::FALSE)
    }

    pub fn or(&mut self, f: Diagram, g: Diagram) -> Attempt<Diagram> {
        Ok(!self.and(!f, !g)?)
    }

    pub fn without(&mut self, f: Diagram, g: Diagram) -> Attempt<Diagram> {
        self.and(f, !g)
    }

    pub fn xor(&mut self, f: Diagram, g: Diagram) -> Attempt<Diagram> {
        self.ite(f, !g, g)
    }

    /// Only `f` must be Boolean.
    pub fn ite(&mut self, f: Diagram, g: Diagram, h: Diagram) -> Attempt<Diagram> {
        self.walk(Ite, (f, g, h))
    }

    pub fn keeping(&mut self, variables: FxHashSet<u32>) -> Kept {
        Kept { tag: self.new_tag(), variables }
    }

    /// Whether some values of the sorted variables make it true.
    pub fn exists(&mut self, f: Diagram, variables: &[u32]) -> Attempt<Diagram> {
        self.fold_out(f, variables, &mut Diagrams::or, &mut Memo::default())
    }

    /// `f & g` with every variable that is not kept quantified existentially.
    pub fn project(&mut self, f: Diagram, g: Diagram, kept: &Kept) -> Attempt<Diagram> {
        self.walk(Project(kept), (f, g))
    }

    /// Puts functions in the place of variables. `memo` belongs to these `images`.
    pub fn compose(
        &mut self,
        f: Diagram,
        images: &FxHashMap<u32, Diagram>,
        memo: &mut Memo<Diagram>,
    ) -> Attempt<Diagram> {
        if images.is_empty() { Ok(f) } else { self.walk(Compose { images, memo }, f) }
    }

    /// The variables that are true in the first solution.
    pub fn solution(&self, mut f: Diagram) -> Option<Vec<u32>> {
        let mut ones = Vec::new();
        while f.value().is_none() {
            let [low, high] = self.cofactors(f, self.top(f));
            if low == Diagram::FALSE {
                ones.push(self.top(f));
            }
            f = if low == Diagram::FALSE { high } else { low };
        }
        (f == Diagram::TRUE).then_some(ones)
    }
}

/// The key in the cache, and the top variable.
type Entry = ([u32; 3], u32);

struct Ite;

impl Walk for Ite {
    type Operands = (Diagram, Diagram, Diagram);
    /// Also whether the result is to be negated.
    type Note = (Entry, bool);

    #[inline(always)]
    fn split(
        &mut self,
        all: &mut Diagrams,
        (f, g, h): Self::Operands,
    ) -> Attempt<Step<Self::Operands, Self::Note>> {
        let (f, g, h) = if f.is_negated() { (!f, h, g) } else { (f, g, h) };
        let given = |branch: Diagram, value: Diagram| match branch.0 ^ f.0 {
            0 => value,
            1 => !value,
            _ => branch,
        };
        if f == Diagram::FALSE {
            return Ok(Step::Done(h));
        }
        let (g, h) = (given(g, Diagram::TRUE), given(h, Diagram::FALSE));
        let negated = h.is_negated();
        let (g, h) = (g.negated_if(negated), h.negated_if(negated));
        let key = [f.0, g.0, h.0];
        let result = if g == h {
            g
        } else if (g, h) == (Diagram::TRUE, Diagram::FALSE) {
            f
        } else if let Some(result) = all.cached(key) {
            result
        } else {
            all.spend(2)?;
            let variable = all.top(f).min(all.top(g)).min(all.top(h));
            let sides = |each| all.cofactors(each, variable);
            let (f, g, h) = (sides(f), sides(g), sides(h));
            let halves = [(f[0], g[0], h[0]), (f[1], g[1], h[1])];
            return Ok(Step::Split(halves, ((key, variable), negated)));
        };
        Ok(Step::Done(result.negated_if(negated)))
    }

    #[inline(always)]
    fn join(
        &mut self,
        all: &mut Diagrams,
        note: Self::Note,
        low: Diagram,
        high: Diagram,
    ) -> Attempt<Diagram> {
        let ((key, variable), negated) = note;
        let result = all.branch(variable, low, high)?;
        all.remember(key, result);
        Ok(result.negated_if(negated))
    }
}

struct Project<'a>(&'a Kept);

impl Walk for Project<'_> {
    type Operands = (Diagram, Diagram);
    /// Also whether the variable is kept.
    type Note = (Entry, bool);

    #[inline(always)]
    fn split(
        &mut self,
        all: &mut Diagrams,
        (f, g): Self::Operands,
    ) -> Attempt<Step<Self::Operands, Self::Note>> {
        let Project(kept) = self;
        // A leaf comes last.
        let (f, g) = (f.min(g), f.max(g));
        if f == Diagram::FALSE || g == Diagram::FALSE || f == !g {
            return Ok(Step::Done(Diagram::FALSE));
        }
        if f == Diagram::TRUE {
            return Ok(Step::Done(f));
        }
        let key = [f.0, g.0, kept.tag];
        if let Some(result) = all.cached(key) {
            return Ok(Step::Done(result));
        }
        all.spend(4)?;
        let variable = all.top(f).min(all.top(g));
        let (f, g) = (all.cofactors(f, variable), all.cofactors(g, variable));
        let note = ((key, variable), kept.variables.contains(&variable));
        Ok(Step::Split([(f[0], g[0]), (f[1], g[1])], note))
    }

    fn is_enough(&self, (_, is_kept): Self::Note, low: Diagram) -> bool {
        !is_kept && low == Diagram::TRUE
    }

    #[inline(always)]
    fn join(
        &mut self,
        all: &mut Diagrams,
        note: Self::Note,
        low: Diagram,
        high: Diagram,
    ) -> Attempt<Diagram> {
        let ((key, variable), is_kept) = note;
        let result = if is_kept { all.branch(variable, low, high)? } else { all.or(low, high)? };
        all.remember(key, result);
        Ok(result)
    }
}

struct Compose<'a> {
    images: &'a FxHashMap<u32, Diagram>,
    memo: &'a mut Memo<Diagram>,
}

impl Walk for Compose<'_> {
    type Operands = Diagram;
    type Note = Diagram;

    fn split(&mut self, all: &mut Diagrams, f: Diagram) -> Attempt<Step<Diagram, Diagram>> {
        if f.value().is_some() {
            return Ok(Step::Done(f));
        }
        if let Some(&result) = self.memo.get(&f) {
            return Ok(Step::Done(result));
        }
        all.spend(10)?;
        Ok(Step::Split(all.cofactors(f, all.top(f)), f))
    }

    fn join(
        &mut self,
        all: &mut Diagrams,
        f: Diagram,
        low: Diagram,
        high: Diagram,
    ) -> Attempt<Diagram> {
        let Compose { images, memo } = self;
        let variable = all.top(f);
        let test = images.get(&variable).map_or_else(|| all.variable(variable), |&f| Ok(f))?;
        let result = all.ite(test, high, low)?;
        memo.insert(f, result);
        Ok(result)
    }
}
