//! Lengths on both sides of each place where the planner changes its mind, found by asking it.

use std::collections::BTreeSet;

use kestrelfft_verify::cases::problem;
use kestrelfft_verify::{Problem, is_smooth, trial};

use crate::harness::Harness;

/// The number of passes, and the names of the algorithms, which a description gives before its first kernel.
fn method(harness: &Harness, problem: &Problem) -> (usize, BTreeSet<String>) {
    let (plan, operation) = (harness.outline(problem), trial::operation(problem.operation));
    let description = plan.describe(operation).unwrap();
    let algorithms = description.split('[').next().unwrap_or_default();
    let words = algorithms.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| word.len() > 1);
    (plan.info(operation).unwrap().passes, words.map(String::from).collect())
}

/// For each method, the first pair of neighbouring lengths where the planner turns to it.
fn switches(harness: &Harness, pattern: &str, lengths: &[usize]) -> Vec<Problem> {
    let problems = Vec::from_iter(lengths.iter().map(|len| problem(&pattern.replace('N', &len.to_string()))));
    let mut methods = BTreeSet::new();
    let is_new = Vec::from_iter(problems.iter().map(|problem| methods.insert(method(harness, problem))));
    assert!(methods.len() > 1, "{pattern}: the lengths reach no threshold");
    let beside_switch = |at: usize| at > 0 && is_new[at] || is_new.get(at + 1) == Some(&true);
    problems.into_iter().enumerate().filter(|&(at, _)| beside_switch(at)).map(|(_, problem)| problem).collect()
}

fn check_switches(harness: &Harness, patterns: &[&str], longest: usize) {
    let smooth = Vec::from_iter((2..=longest).filter(|&len| is_smooth(len, 3) || len % 25 == 0 && is_smooth(len, 5)));
    // The primes just past those, where padding for a convolution is least favourable.
    let next_prime = |&len: &usize| (len + 1..).find(|&n: &usize| (2..=n.isqrt()).all(|factor| n % factor != 0));
    let primes = Vec::from_iter(BTreeSet::from_iter(smooth.iter().filter_map(next_prime)));
    for lengths in [smooth, primes] {
        harness.check(patterns.iter().flat_map(|pattern| switches(harness, pattern, &lengths)));
    }
}

#[test]
fn on_this_device() {
    check_switches(&Harness::new(), &["c2c:f32:N:batch=2", "r2c:f64:N:batch=2:inverse"], 1 << 15);
}

#[test]
fn on_a_small_device() {
    let patterns = ["c2c:f32:Nx5:axes=0:inverse", "c2c:f32:N:batch=2:convolve", "dct2:f32:N:batch=2"];
    check_switches(&Harness::small(), &patterns, 1 << 13);
}
