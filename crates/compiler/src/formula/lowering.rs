//! Gives the expressions of one formula their values.
//!
//! A value depends on its *context*: `f64(…)` raises the precision of all that is in it, and a sum takes what is in it
//! back to the stage before summing. An intermediate that is used in two contexts has a value in each. So one walk from
//! the last expression to the first marks the contexts in which each is needed, and a second computes them in order.

use super::builtins::{apply, signature};
use super::formats::{decode, pieces};
use super::functions::complex::Complex;
use super::functions::divide;
use super::graph::{Graph, Leaf};
use super::integer::Integer;
use super::op::Type;
use super::quantity::{Part, Quantity};
use super::scope::{CONSTANTS, Named, Scope, Stage, Summed, Use};
use super::syntax::{Expression, ExpressionId, Head, Syntax};
use super::tokens::{Parsed, fault};
use super::value::Value;
use crate::format::{Format, Number};

/// Ten times what a formula within the limits could need, with the terms that turn out to be unused.
const MAX_TERMS: usize = 1 << 18;

/// Positions and the terms of a sum are counted in 31 bits.
const MAX_COUNT: u64 = i32::MAX as u64;

#[derive(Clone, Copy, PartialEq)]
pub struct Context {
    pub is_raised: bool,
    pub follows_sums: bool,
}

impl Context {
    const ALL: [Self; 4] =
        [Self::new(false, false), Self::new(true, false), Self::new(false, true), Self::new(true, true)];

    pub const fn new(is_raised: bool, follows_sums: bool) -> Self {
        Self { is_raised, follows_sums }
    }

    fn index(self) -> usize {
        usize::from(self.is_raised) + 2 * usize::from(self.follows_sums)
    }
}

/// The main output, whose format may still depend on what is stored in it.
#[derive(Clone, Copy)]
pub struct Output {
    pub operand: usize,
    pub format: Option<Format>,
    pub default: Number,
}

/// What `x` is.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Operand(usize, Format),
    Value(Quantity<'a>),
}

pub struct Lowering<'a, 'b> {
    pub graph: &'a Graph,
    pub scope: &'b Scope<'b>,
    pub stage: Stage,
    pub arrays: &'b [Named<'b>],
    pub x: Subject<'a>,
    pub out: Option<Output>,
    pub found: Found<'a>,
}

/// What a formula turns out to do.
#[derive(Default)]
pub struct Found<'a> {
    pub uses: Vec<Use>,
    pub uses_x: bool,
    pub summed: Option<Summed>,
    /// What each sum adds up.
    pub terms: Vec<Value<'a>>,
}

fn is_sum(head: Head) -> bool {
    matches!(head, Head::Call("sum" | "mean" | "overlap_add"))
}

/// For each expression, whether it has a sum in it.
pub fn follow_sums(syntax: &Syntax) -> Vec<bool> {
    syntax.expressions.iter().fold(Vec::new(), |mut follow, Expression { head, operands, .. }| {
        follow.push(is_sum(*head) || operands.iter().any(|&operand| follow[operand]));
        follow
    })
}

impl<'a> Lowering<'a, '_> {
    /// The values of the `wanted` expressions. Statements that they do not need are checked too.
    pub fn values(&mut self, syntax: &Syntax, wanted: &[(ExpressionId, Context)]) -> Parsed<Vec<Quantity<'a>>> {
        let (expressions, follow_sums) = (&syntax.expressions, follow_sums(syntax));
        let mut needed = vec![[false; 4]; expressions.len()];
        wanted.iter().for_each(|&(id, context)| needed[id][context.index()] = true);
        for (id, expression) in expressions.iter().enumerate().rev() {
            if needed[id] == [false; 4] {
                needed[id][Context::new(false, follow_sums[id]).index()] = true;
            }
            for context in Context::ALL {
                let is_needed = needed[id][context.index()];
                let inner = context_within(expression.head, context).index();
                expression.operands.iter().for_each(|&operand| needed[operand][inner] |= is_needed);
            }
        }
        for sum in expressions.iter().filter(|expression| is_sum(expression.head)) {
            self.note_sum(syntax, sum, sum.operands.iter().any(|&operand| follow_sums[operand]))?;
        }

        let mut values: Vec<[Option<Quantity>; 4]> = vec![[None; 4]; expressions.len()];
        for (id, expression) in expressions.iter().enumerate() {
            for context in Context::ALL.into_iter().filter(|context| needed[id][context.index()]) {
                let inner = context_within(expression.head, context).index();
                let operand = |&operand: &ExpressionId| values[operand][inner].expect("it was marked");
                let operands = Vec::from_iter(expression.operands.iter().map(operand));
                values[id][context.index()] = Some(self.value(syntax, expression, &operands, context)?);
                if self.graph.len() > MAX_TERMS {
                    return Err(fault!(expression.at, "the formula takes too many instructions").beyond_limit());
                }
            }
        }
        Ok(wanted.iter().map(|&(id, context)| values[id][context.index()].expect("it was marked")).collect())
    }

    pub fn precision(&self, context: Context) -> Type {
        if context.is_raised { Type::F64 } else { self.scope.precision }
    }

    pub fn stage(&self, context: Context) -> Stage {
        if context.follows_sums { Stage::Totals } else { self.stage }
    }

    fn value(
        &mut self,
        syntax: &Syntax,
        &Expression { head, at, operands: ref ids }: &Expression,
        operands: &[Quantity<'a>],
        context: Context,
    ) -> Parsed<Quantity<'a>> {
        let float = |value: f64| Some(self.graph.constant(Type::F64, value));
        let takes = |name: &str, count: usize| match operands.len() {
            given if given == count => Ok(()),
            given => {
                Err(fault!(at, "{name} takes {count} argument{}, but gets {given}", ["s", ""][usize::from(count == 1)]))
            }
        };
        match head {
            Head::Integer(value) => Ok(Integer::constant(self.graph, value).into()),
            Head::Float(value) => Ok(Quantity::new(Complex { re: float(value), im: None }, false, false)),
            Head::Imaginary(value) => Ok(Quantity::new(Complex { re: None, im: float(value) }, true, false)),
            Head::Name(name) => self.name(name, at, context),
            Head::Call(name @ ("index" | "freq" | "size")) => {
                takes(name, 1)?;
                self.of_axis(name, self.axis(syntax, ids[0])?, at, context)
            }
            Head::Call(name) if is_sum(head) => Ok(self.sum(name, operands[0], context)),
            Head::Call(name) | Head::Operator(name) => {
                if head == Head::Call(name) {
                    takes(name, signature(name).ok_or_else(|| fault!(at, "there is no function named \"{name}\""))?.0)?;
                }
                apply(name, operands, self.precision(context)).map_err(|sentence| fault!(at, "{sentence}"))
            }
        }
    }

    fn name(&mut self, name: &str, at: usize, context: Context) -> Parsed<Quantity<'a>> {
        let float = |value: Value<'a>| Ok(Part::Float(value).into());
        if let Some(index) = self.scope.scalars.iter().position(|scalar| scalar == name) {
            return float(self.graph.leaf(Type::F64, Leaf::Scalar(index)));
        }
        if let Some((_, value)) = CONSTANTS.iter().find(|(constant, _)| *constant == name) {
            return float(self.graph.constant(Type::F64, *value));
        }
        self.found.uses_x |= name == "x";
        let (operand, format) = match (name, self.x, self.out) {
            ("x", ..) if context.follows_sums => {
                return Err(fault!(
                    at,
                    "x has a value for each term of the sum, so this statement can use it only there"
                ));
            }
            ("x", Subject::Value(x), _) => return Ok(x),
            ("x", Subject::Operand(operand, format), _) => (operand, format),
            ("out", _, Some(out)) => (out.operand, out.format.unwrap_or(Format::new(out.default, false))),
            _ => {
                let array = self.arrays.iter().find(|array| array.name == name);
                let unknown = || fault!(at, "there is no array, scalar or intermediate named \"{name}\"");
                array.map(|array| (array.operand, array.format)).ok_or_else(unknown)?
            }
        };
        self.found.uses.push(Use { operand, stage: self.stage(context), is_written: false });
        let (ty, count) = pieces(format.number);
        let piece = |index: usize| self.graph.leaf(ty, Leaf::Stored(operand, index));
        let part = |index: usize| decode(format.number, &Vec::from_iter((index * count..).take(count).map(piece)));
        let is_complex = format.is_complex();
        Ok(Quantity { re: Some(part(0)), im: is_complex.then(|| part(1)), is_complex, raises: ty == Type::F64 })
    }

    /// The axis that an argument names.
    fn axis(&self, syntax: &Syntax, id: ExpressionId) -> Parsed<usize> {
        let (Expression { head, operands, at }, rank) =
            (&syntax.expressions[id], self.scope.coordinates[0].len() as i64);
        let number = match (*head, operands.first().map(|&operand| syntax.expressions[operand].head)) {
            (Head::Integer(number), _) => number,
            (Head::Operator("-"), Some(Head::Integer(number))) if operands.len() == 1 => -number,
            _ => return Err(fault!(*at, "an axis is written as a number, such as 0 or -1")),
        };
        let axis = (-rank..rank).contains(&number).then_some(number.rem_euclid(rank) as usize);
        axis.ok_or_else(|| fault!(*at, "there is no axis {number}, since the rank is {rank}"))
    }

    fn of_axis(&self, name: &str, axis: usize, at: usize, context: Context) -> Parsed<Quantity<'a>> {
        let coordinate = self.scope.coordinates[self.stage(context) as usize][axis];
        if name == "size" {
            return Ok(Integer::constant(self.graph, coordinate.size as i64).into());
        }
        if context.follows_sums && self.found.summed.is_some_and(|summed| summed.axes >> axis & 1 == 1) {
            return Err(fault!(at, "axis {axis} is summed, so this statement can use its {name} only inside the sum"));
        }
        if coordinate.size > MAX_COUNT {
            return Err(fault!(at, "{name} needs an axis of at most {MAX_COUNT} points").beyond_limit());
        }
        Ok(if name == "freq" { coordinate.frequency(self.graph, axis) } else { coordinate.index(self.graph, axis) }
            .into())
    }

    /// Checks a sum's axes, which the statements around it must know beforehand.
    fn note_sum(&mut self, syntax: &Syntax, sum: &Expression, is_nested: bool) -> Parsed<()> {
        let (at, overlaps) = (sum.at, sum.head == Head::Call("overlap_add"));
        let refusal = match sum.operands.len() {
            _ if self.stage != Stage::Store => Some("only the store formula can sum"),
            _ if is_nested => Some("a sum cannot have another in it"),
            0 => Some("a sum needs a value to add up"),
            2.. if overlaps => Some("overlap_add takes 1 argument"),
            _ if overlaps && self.scope.frame_axes.is_none() => Some("overlap_add needs output_frames"),
            1 if !overlaps && self.scope.batch_axes == 0 => {
                Some("the plan has no batch axis to sum over, so name the axes")
            }
            _ => None,
        };
        refusal.map_or(Ok(()), |sentence| Err(fault!(at, "{sentence}")))?;
        let mut axes = 0;
        for &id in &sum.operands[1..] {
            let (axis, at) = (self.axis(syntax, id)?, syntax.expressions[id].at);
            if axes >> axis & 1 == 1 {
                return Err(fault!(at, "axis {axis} is named twice"));
            }
            axes |= 1 << axis;
        }
        let all = self.scope.frame_axes.filter(|_| overlaps).unwrap_or(self.scope.batch_axes);
        let summed = Summed { axes: if axes == 0 { all } else { axes }, overlaps };
        if self.found.summed.replace(summed).is_some_and(|other| other != summed) {
            return Err(fault!(at, "this sum goes over other axes than the one before it"));
        }
        match self.terms_in_a_sum() {
            0 => Err(fault!(at, "a summed axis has length 0")),
            terms if terms > MAX_COUNT => Err(fault!(at, "the sum has more than {MAX_COUNT} terms").beyond_limit()),
            _ => Ok(()),
        }
    }

    fn terms_in_a_sum(&self) -> u64 {
        let axes = self.found.summed.map_or(0, |summed| summed.axes);
        let summed =
            self.scope.coordinates[Stage::Store as usize].iter().zip(0..).filter(|(_, axis)| axes >> axis & 1 == 1);
        summed.fold(1, |terms, (coordinate, _)| terms.saturating_mul(coordinate.extent))
    }

    fn sum(&mut self, name: &str, value: Quantity<'a>, context: Context) -> Quantity<'a> {
        let (ty, count) = (value.float_type(self.precision(context)), self.terms_in_a_sum());
        let (floats, terms) = (value.floats(ty), &mut self.found.terms);
        let mut total = |term: Value<'a>| {
            let place = terms.iter().position(|known| known.id == term.id).unwrap_or_else(|| {
                terms.push(term);
                terms.len() - 1
            });
            let sum = term.graph.leaf(ty, Leaf::Carried(place));
            if name == "mean" { divide(sum, sum.like(count as f64)) } else { sum }
        };
        let totals = Complex { re: floats.re.map(&mut total), im: floats.im.map(&mut total) };
        Quantity::new(totals, value.is_complex, value.raises)
    }
}

fn context_within(head: Head, context: Context) -> Context {
    Context::new(context.is_raised || head == Head::Call("f64"), context.follows_sums && !is_sum(head))
}
