//! A line of a survey's problems.
//!
//! It begins as for `kestrelfft check`, and may go on with clauses: `r2c:f32:512:batch=99 | signal i16 | load x * w`.
//! Formulas may name the scalars `s` and `t`, and these arrays:
//!
//! - `w` and `v` are real, and `h` is complex. They repeat along the first axis.
//! - `f` and `g` are real, and `k` is complex. They have an element for each point.

use anyhow::{Result, bail, ensure};
use kestrelfft::{Array, Format, Number, PlanBuilder};
use kestrelfft_compiler::problem::Problem;
use kestrelfft_verify::trial::plan_builder;
use kestrelfft_verify::{Operation, Precision};

pub fn parse_problem(text: &str) -> Result<Problem> {
    let (transform, clauses) = text.split_once('|').unwrap_or((text, ""));
    let given: kestrelfft_verify::Problem = transform.trim().parse().map_err(anyhow::Error::msg)?;
    let builder = clauses.split_terminator('|').try_fold(plan_builder(&given), with_clause)?;
    let builder = with_names(builder, clauses, given.precision);
    let descriptor = kestrelfft::survey::descriptor(&builder).map_err(anyhow::Error::from_boxed)?;
    let [forward, inverse, convolve] = descriptor.problems()?;
    let problem = match given.operation {
        Operation::Forward => forward,
        Operation::Inverse => inverse,
        Operation::Convolve => convolve,
    }?;
    ensure!(!problem.is_empty, "it has no points to time");
    Ok(problem)
}

fn with_clause(builder: PlanBuilder, clause: &str) -> Result<PlanBuilder> {
    Ok(match clause.trim().split_once(' ') {
        Some(("load", formula)) => builder.load(formula),
        Some(("middle", formula)) => builder.middle(formula),
        Some(("store", formula)) => builder.store(formula),
        Some(("signal", "i8")) => builder.signal_format(Format::real(Number::I8)),
        Some(("signal", "i16")) => builder.signal_format(Format::real(Number::I16)),
        _ => bail!("{:?} is not a load, a middle, a store, or a signal of i8 or i16", clause.trim()),
    })
}

/// Declares the arrays and scalars that the clauses name.
fn with_names(builder: PlanBuilder, clauses: &str, precision: Precision) -> PlanBuilder {
    let complex = Format::complex(if precision == Precision::F64 { Number::F64 } else { Number::F32 });
    let is_named = |name: &&str| clauses.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == *name);
    ["s", "t", "w", "v", "h", "f", "g", "k"].into_iter().filter(is_named).fold(builder, |builder, name| match name {
        "s" | "t" => builder.scalar(name),
        "w" | "v" => builder.array(Array::new(name).broadcast(&[0])),
        "h" => builder.array(Array::new(name).format(complex).broadcast(&[0])),
        "k" => builder.array(Array::new(name).format(complex)),
        _ => builder.array(Array::new(name)),
    })
}
